import { SqlError } from "../../common/errors.js";
import type { ColumnRef } from "../../expr/expr.js";
import type {
  ColumnDefinition,
  CreateDatabase,
  CreateTable,
  CreateView,
  Drop,
  DropDatabase,
  Query,
  Use,
} from "../ast.js";
import type { BoundInsert } from "../bound-statement.js";
import { type Catalog, type CatalogChange, checkCatalogName, databaseNameIn } from "../catalog/catalog.js";
import { type CatalogEntry, type CatalogTable, connectorTableOf } from "../catalog/entry.js";
import { nameUniquifier } from "../names.js";
import type { Environment } from "./environment.js";
import { fitToSink } from "./insert.js";
import { applyLike } from "./like.js";
import { bindQuery, renamed } from "./query.js";
import { bindSchema, type Definition, isColumn } from "./schema.js";
import { withHints } from "./table.js";

const NO_CHANGE: CatalogChange = { kind: "none" };

/** Whether a CREATE statement has anything to do. Raises an error if the name is taken and must not be. */
export function shouldCreate(node: CreateTable | CreateView, catalog: Catalog): boolean {
  const { database, name, temporary } = placeOf(node, catalog);
  const { position } = node.name[0];
  const existing = catalog.entries(database).find((entry) => entry.name === name && entry.temporary === temporary);
  if (existing === undefined) {
    if (node.kind === "create-table" && node.mustExist)
      throw new SqlError(`There is no table '${name}' to replace.`, position);
    return true;
  }
  if (node.onConflict === "ignore") return false;
  if (node.onConflict === "replace" && node.kind === `create-${existing.kind}`) return true;
  throw new SqlError(`A ${existing.kind} named '${name}' already exists.`, position);
}

export function bindCreateTable(node: CreateTable, environment: Environment): CatalogChange {
  const definition = node.like === null ? node : applyLike(node, node.like, environment.binding.options.catalog);
  return { kind: "put", entry: tableOf(node, definition, environment) };
}

/** A declared column replaces the query's column of the same name. Other declared columns come first. */
export function bindCreateTableAs(node: CreateTable, query: Query, environment: Environment): BoundInsert {
  const { plan, output } = bindQuery(query, environment);
  const values = new Map(withUniqueNames(output).map((column) => [column.name, column]));
  const { position } = query;
  const declared = new Map(node.elements.filter(isColumn).map((column) => [column.name.text, column]));
  const fromQuery = [...values].map(([text, { type }]): ColumnDefinition => {
    const column = declared.get(text) ?? {
      kind: "physical",
      name: { text, position },
      type,
      nullable: true,
      comment: null,
      position,
    };
    if (column.kind !== "computed" && !(column.kind === "metadata" && column.virtual)) return column;
    throw new SqlError(`The query gives the column '${text}', so it cannot be computed or virtual.`, column.position);
  });
  const replacing = new Set<unknown>(fromQuery);
  const elements = [...node.elements.filter((element) => !replacing.has(element)), ...fromQuery];
  const entry = tableOf(node, { ...node, elements }, environment);
  const sink = withHints(connectorTableOf(entry, "write"), [], environment);
  return {
    kind: "insert",
    query: fitToSink(plan, values, sink.columns, environment.binding, position),
    sink,
    overwrite: node.onConflict === "replace" ? {} : null,
    change: { kind: "put", entry },
  };
}

export function bindCreateView(node: CreateView, environment: Environment): CatalogChange {
  const { output } = bindQuery(node.query.syntax, environment);
  const columns = withUniqueNames(renamed(output, node.columns, node.name[node.name.length - 1]));
  const entry: CatalogEntry = {
    kind: "view",
    ...placeOf(node, environment.binding.options.catalog),
    columns: columns.map(({ name, type }) => ({ name, type })),
    sql: node.query.text,
    queryNames: output.map(({ name }) => name),
    currentDatabase: environment.database,
    files: environment.files,
  };
  return { kind: "put", entry };
}

export function bindDrop({ object, name, temporary, ifExists }: Drop, catalog: Catalog): CatalogChange {
  const entry = ifExists ? catalog.find(name) : catalog.get(name);
  if (entry === undefined) return NO_CHANGE;
  const { position } = name[0];
  if (entry.kind !== object)
    throw new SqlError(`'${entry.name}' is a ${entry.kind}. Use DROP ${entry.kind.toUpperCase()}.`, position);
  if (temporary && !entry.temporary) {
    if (ifExists) return NO_CHANGE;
    throw new SqlError(`The ${object} '${entry.name}' is not temporary.`, position);
  }
  const hidesAnother = catalog.entries(entry.database).some((other) => other !== entry && other.name === entry.name);
  if (!temporary && hidesAnother) {
    throw new SqlError(
      `A temporary ${object} hides '${entry.name}'. Use DROP TEMPORARY ${object.toUpperCase()} first.`,
      position,
    );
  }
  return { kind: "drop", entry };
}

export function bindCreateDatabase({ name, ifNotExists }: CreateDatabase, catalog: Catalog): CatalogChange {
  const { text: database, position } = databaseNameIn(name);
  if (!catalog.databaseNames().includes(database)) return { kind: "create-database", database };
  if (ifNotExists) return NO_CHANGE;
  throw new SqlError(`A database named '${database}' already exists.`, position);
}

export function bindDropDatabase({ name, ifExists, cascade }: DropDatabase, catalog: Catalog): CatalogChange {
  const database = ifExists ? catalog.findDatabase(name) : catalog.database(name);
  if (database === undefined) return NO_CHANGE;
  const { position } = name[0];
  if (database === catalog.currentDatabase)
    throw new SqlError(`Cannot drop '${database}': it is the current database.`, position);
  const isEmpty =
    catalog.entries(database).length === 0 && catalog.functions.every((each) => each.database !== database);
  if (!cascade && !isEmpty) {
    throw new SqlError(`The database '${database}' is not empty. Add CASCADE to drop what is in it.`, position);
  }
  return { kind: "drop-database", database };
}

export function bindUse({ object, name }: Use, catalog: Catalog): CatalogChange {
  if (object === "database") return { kind: "use-database", database: catalog.database(name) };
  checkCatalogName(name);
  return NO_CHANGE;
}

export function withUniqueNames(columns: readonly ColumnRef[]): ColumnRef[] {
  const unique = nameUniquifier();
  return columns.map((column) => ({ ...column, name: unique(column.name) }));
}

function tableOf(node: CreateTable, definition: Definition, environment: Environment): CatalogTable {
  const { catalog } = environment.binding.options;
  const place = placeOf(node, catalog);
  const storageName = catalog.freeStorageName(place.database, place.name);
  return { kind: "table", ...place, storageName, ...bindSchema(definition, environment) };
}

function placeOf(
  { name, temporary, comment }: CreateTable | CreateView,
  catalog: Catalog,
): Pick<CatalogEntry, "database" | "name" | "temporary" | "comment"> {
  return { database: catalog.databaseOf(name), name: name[name.length - 1].text, temporary, comment };
}
