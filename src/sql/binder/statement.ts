import { SqlError } from "../../common/errors.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { CreateFunction, Explain, FileTable, Statement } from "../ast.js";
import type { BindOptions, BoundJob, BoundStatement, Calling } from "../bound-statement.js";
import type { CatalogChange } from "../catalog/catalog.js";
import type { ParsedStatement } from "../parser/script.js";
import * as definitions from "./definition.js";
import { Binding, type Environment, positioned } from "./environment.js";
import { bindCreateFunction, bindDropFunction } from "./function-definition.js";
import { fileKey, hintedOptions } from "./hints.js";
import { bindInsert } from "./insert.js";
import { project } from "./plans.js";
import { bindQuery } from "./query.js";
import { bindListing } from "./show.js";

/** Resolves a statement's names and types. Only the files and modules that it names are waited for. */
export async function bindStatement(parsed: ParsedStatement, options: BindOptions): Promise<BoundStatement & Calling> {
  const { statement } = parsed;
  checkParameters(parsed, options.parameters.length);
  if (statement.kind === "create-function") return changing(await bindCreateFunction(statement, options));
  const isCreate = statement.kind === "create-table" || statement.kind === "create-view";
  if (isCreate && !definitions.shouldCreate(statement, options.catalog)) return changing({ kind: "none" });
  const files = await resolveFiles(parsed.files, options);
  const database = options.catalog.currentDatabase;
  try {
    const binding = new Binding(options);
    const bound = bind(statement, { binding, database, files, commonTable: null, outer: null });
    const { userFunctions } = binding;
    return userFunctions.size === 0 ? bound : { ...bound, userFunctions: Object.fromEntries(userFunctions) };
  } catch (error) {
    throw positioned(error, statement.position);
  }
}

function checkParameters({ statement, parameters }: ParsedStatement, given: number): void {
  if (
    parameters.length > 0 &&
    (statement.kind === "create-view" || (statement.kind === "create-table" && statement.query === null))
  ) {
    throw new SqlError("A definition cannot have a parameter, since it outlives the statement.", parameters[0]);
  }
  if (parameters.length !== given) {
    const counts = `the statement has ${parameters.length}, and ${given} ${given === 1 ? "was" : "were"} given`;
    throw new SqlError(`Wrong number of parameters: ${counts}.`, parameters.at(given) ?? statement.position);
  }
}

async function resolveFiles(files: readonly FileTable[], options: BindOptions): Promise<Map<string, ConnectorTable>> {
  const tables = new Map<string, ConnectorTable>();
  for (const file of files) {
    try {
      const key = fileKey(file);
      if (!tables.has(key)) tables.set(key, await options.resolveFile(file.path, hintedOptions(file.hints)));
    } catch (error) {
      throw positioned(error, file.position);
    }
  }
  return tables;
}

function bind(node: Exclude<Statement, CreateFunction>, environment: Environment): BoundStatement {
  const { catalog } = environment.binding.options;
  switch (node.kind) {
    case "query":
    case "insert":
    case "statement-set":
      return bindJob(node, environment);
    case "explain":
      return { kind: "explain", job: bindJob(node.statement, environment), analyze: node.analyze };
    case "create-table":
      return node.query === null
        ? changing(definitions.bindCreateTable(node, environment))
        : bindJob(node, environment);
    case "create-view":
      return changing(definitions.bindCreateView(node, environment));
    case "create-database":
      return changing(definitions.bindCreateDatabase(node, catalog));
    case "drop":
      return changing(definitions.bindDrop(node, catalog));
    case "drop-database":
      return changing(definitions.bindDropDatabase(node, catalog));
    case "drop-function":
      return changing(bindDropFunction(node, catalog));
    case "use":
      return changing(definitions.bindUse(node, catalog));
    case "set":
      return node.property === null ? { kind: "show-settings" } : { kind: "set", ...node.property };
    case "reset":
    case "show-jobs":
    case "stop-job":
      return node;
    case "show":
    case "show-current":
    case "show-create":
    case "describe":
      return { kind: "rows", ...bindListing(node, environment) };
  }
}

function bindJob(node: Explain["statement"], environment: Environment): BoundJob {
  if (node.kind === "insert") return bindInsert(node, environment);
  if (node.kind === "statement-set") {
    return { kind: "statement-set", inserts: node.inserts.map((insert) => bindInsert(insert, environment)) };
  }
  if (node.query === null) throw new SqlError("This statement has no query to explain.", node.position);
  if (node.kind === "create-table") return definitions.bindCreateTableAs(node, node.query, environment);
  const { binding } = environment;
  const { plan, output } = bindQuery(node.query, environment);
  const items = definitions.withUniqueNames(output).map((expr) => ({ name: expr.name, expr }));
  return { kind: "query", query: { ...project(plan, items, binding), nextColumnId: binding.nextColumnId } };
}

function changing(change: CatalogChange): BoundStatement {
  return { kind: "catalog", change };
}
