import { required } from "../../common/assert.js";
import { type Position, SqlError } from "../../common/errors.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import { cast } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { substitute } from "../../expr/walk.js";
import type { Expression, FileTable, Hint, Name, NamedTable } from "../ast.js";
import { CATALOG_NAME } from "../catalog/catalog.js";
import { type CatalogTable, type CatalogView, connectorTableOf } from "../catalog/entry.js";
import type { Scan, Watermark } from "../logical-plan.js";
import { NameIndex } from "../names.js";
import { parseStoredExpression, parseStoredQuery } from "../parser/script.js";
import { newClause } from "./clause.js";
import type { Environment, VisibleCommonTable } from "./environment.js";
import { bindExpression } from "./expression.js";
import { fileKey, hintedOptions, warnOfHints } from "./hints.js";
import { type NamedExpr, project, type Result } from "./plans.js";
import { bindCommonTable, bindQuery } from "./query.js";
import { type Relation, Scope } from "./scope.js";

export function bindNamedTable({ name: path, hints, position }: NamedTable, environment: Environment): Relation {
  const { catalog } = environment.binding.options;
  const common = path.length === 1 ? findCommonTable(path[0], environment) : undefined;
  if (common !== undefined) {
    refuseOptions(hints, "a WITH query", environment);
    return relationOf(bindCommonTable(common), [common.definition.name.text]);
  }
  const otherNames = (): string[] =>
    path.length === 1 ? visibleCommonTables(environment).map(({ definition }) => definition.name.text) : [];
  const entry = catalog.find(path, environment.database) ?? catalog.get(path, environment.database, otherNames());
  const qualifier = [CATALOG_NAME, entry.database, entry.name];
  if (entry.kind === "table") return relationOf(bindCatalogTable(entry, hints, environment, position), qualifier);
  refuseOptions(hints, "a view", environment);
  return relationOf(bindView(entry, environment, position), qualifier);
}

export function bindFileTable(node: FileTable, environment: Environment): Relation {
  return relationOf(
    scan(withHints(required(environment.files, fileKey(node)), node.hints, environment), environment),
    [],
  );
}

export function withHints(table: ConnectorTable, hints: readonly Hint[], environment: Environment): ConnectorTable {
  warnOfHints(hints, environment, "OPTIONS");
  const options = { ...table.options, ...hintedOptions(hints) };
  return { ...table, options: environment.binding.options.resolveOptions?.(options) ?? options };
}

/** A computed column or a watermark, which sees `columns` and nothing else. */
export function bindTableExpression(node: Expression, what: string, scope: Scope, environment: Environment): Expr {
  return bindExpression(node, newClause(what, { ...environment, outer: null }, scope, { steps: null }));
}

function relationOf({ plan, output }: Result, table: readonly string[]): Relation {
  return { plan, scope: Scope.of(output, table) };
}

/** An exact match, among the WITH queries or in the catalog, beats one in another letter case. */
function findCommonTable(name: Name, environment: Environment): VisibleCommonTable | undefined {
  if (!environment.binding.commonTableNames.has(name.text.toLowerCase())) return undefined;
  for (let table = environment.commonTable; table !== null; table = table.environment.commonTable) {
    if (table.definition.name.text === name.text) return table;
  }
  if (environment.binding.options.catalog.find([name], environment.database)?.name === name.text) return undefined;
  return new NameIndex(visibleCommonTables(environment), ({ definition }) => definition.name.text).find(name, "table");
}

/** The latest first. */
function visibleCommonTables(environment: Environment): VisibleCommonTable[] {
  const tables: VisibleCommonTable[] = [];
  for (let table = environment.commonTable; table !== null; table = table.environment.commonTable) tables.push(table);
  return tables;
}

function refuseOptions(hints: readonly Hint[], what: string, environment: Environment): void {
  const options = hints.find(({ name }) => name === "OPTIONS");
  if (options !== undefined) throw new SqlError(`OPTIONS applies to tables, and this is ${what}.`, options.position);
  warnOfHints(hints, environment);
}

function scan(table: ConnectorTable, { binding }: Environment): Result & { readonly plan: Scan } {
  const output = table.columns.map(({ name, type }) => binding.newColumn(name, type));
  return { plan: { kind: "scan", table, columns: output.map((column, index) => ({ index, output: column })) }, output };
}

function bindCatalogTable(
  table: CatalogTable,
  hints: readonly Hint[],
  environment: Environment,
  position: Position,
): Result {
  const { plan, output } = scan(withHints(connectorTableOf(table, "read"), hints, environment), environment);
  const items = bindColumns(table, output, environment, position);
  const watermark = bindWatermark(table, output, environment, position);
  return project(watermark ? { ...plan, watermark } : plan, items, environment.binding);
}

function bindWatermark(
  table: CatalogTable,
  scanned: readonly ColumnRef[],
  environment: Environment,
  position: Position,
): Watermark | undefined {
  if (table.watermark === null) return undefined;
  const { column, sql } = table.watermark;
  const byPosition = scanned.map((each, id) => ({ ...each, id }));
  const items = bindColumns(table, byPosition, environment, position);
  const scope = Scope.of(items.map(({ name, expr }, id) => ({ kind: "column", id, name, type: expr.type })));
  const expr = bindTableExpression(parseStoredExpression(sql, position), "a watermark", scope, environment);
  return {
    column,
    time: items.find(({ name }) => name === column)!.expr,
    expr: substitute(expr, new Map(items.map((item, id) => [id, item.expr]))),
  };
}

function bindColumns(
  table: CatalogTable,
  scanned: readonly ColumnRef[],
  environment: Environment,
  position: Position,
): NamedExpr[] {
  const scope = Scope.of(scanned);
  const stored = new Map<string, ColumnRef>(scanned.map((column) => [column.name, column]));
  return table.columns.map((column) => {
    const { name } = column;
    if (column.kind !== "computed") return { name, expr: required(stored, name) };
    const expr = bindTableExpression(
      parseStoredExpression(column.sql, position),
      "a computed column",
      scope,
      environment,
    );
    return { name, expr: cast(expr, column.type) };
  });
}

/** Names the innermost view only. */
class ViewError extends SqlError {}

function bindView(view: CatalogView, { binding }: Environment, position: Position): Result {
  const environment = { binding, database: view.currentDatabase, files: view.files, commonTable: null, outer: null };
  try {
    const { plan, output } = bindQuery(parseStoredQuery(view.sql, position), environment);
    if (output.length !== view.queryNames.length || output.some(({ name }, index) => name !== view.queryNames[index])) {
      throw new SqlError("The tables that it reads have different columns now. Create the view again.");
    }
    return { plan, output: output.map((column, index) => ({ ...column, name: view.columns[index].name })) };
  } catch (error) {
    if (!(error instanceof SqlError) || error instanceof ViewError) throw error;
    throw new ViewError(`In the view '${view.name}': ${error.message}`, position);
  }
}
