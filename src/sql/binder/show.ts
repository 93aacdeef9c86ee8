import { SqlError } from "../../common/errors.js";
import { TIMED_OUT, withinTime } from "../../common/time-limit.js";
import { STRING } from "../../data/types.js";
import { call } from "../../expr/build.js";
import { compileRowFunction } from "../../expr/evaluate.js";
import { PLANNING_TIME_MS } from "../../expr/planning-time.js";
import { functionNames } from "../../functions/registry.js";
import type { Describe, NameFilter, Show, ShowCreate, ShowCurrent } from "../ast.js";
import type { Listing } from "../bound-statement.js";
import { type Catalog, CATALOG_NAME, checkCatalogName } from "../catalog/catalog.js";
import { createStatement, describeEntry, describeFields } from "../catalog/describe.js";
import { createFunctionStatement } from "../catalog/describe-function.js";
import { textLiteral } from "./constant.js";
import { withUniqueNames } from "./definition.js";
import type { Binding, Environment } from "./environment.js";
import { getFunction } from "./function-definition.js";
import { bindQuery } from "./query.js";

export function bindListing(node: Show | ShowCurrent | ShowCreate | Describe, environment: Environment): Listing {
  const { catalog } = environment.binding.options;
  switch (node.kind) {
    case "show":
      return filtered(list(node, catalog), node.filter, environment.binding);
    case "show-current":
      return oneColumn(`current ${node.object} name`, [
        node.object === "catalog" ? CATALOG_NAME : catalog.currentDatabase,
      ]);
    case "show-create": {
      if (node.object === "function")
        return oneColumn("result", [createFunctionStatement(getFunction(node.name, catalog))]);
      const entry = catalog.get(node.name);
      if (entry.kind === node.object) return oneColumn("result", [createStatement(entry)]);
      throw new SqlError(
        `'${entry.name}' is a ${entry.kind}. Use SHOW CREATE ${entry.kind.toUpperCase()}.`,
        node.name[0].position,
      );
    }
    case "describe":
      if (node.subject.kind === "table") return describeEntry(catalog.get(node.subject.name));
      return describeFields(withUniqueNames(bindQuery(node.subject, environment).output));
  }
}

function list({ objects, from }: Show, catalog: Catalog): Listing {
  if (objects === "CATALOGS") return oneColumn("catalog name", [CATALOG_NAME]);
  if (objects === "COLUMNS" && from !== null) return describeEntry(catalog.get(from));
  if (objects === "DATABASES") {
    if (from !== null) checkCatalogName(from);
    return oneColumn("database name", catalog.databaseNames());
  }
  const database = from === null ? catalog.currentDatabase : catalog.database(from);
  const entries = catalog.entries(database);
  if (objects === "TABLES")
    return oneColumn(
      "table name",
      entries.map(({ name }) => name),
    );
  if (objects === "VIEWS")
    return oneColumn(
      "view name",
      entries.flatMap(({ kind, name }) => (kind === "view" ? [name] : [])),
    );
  const own = catalog.functionsSeenFrom(database).map(({ name }) => name);
  return oneColumn("function name", objects === "FUNCTIONS" ? [...functionNames(), ...own] : own);
}

function oneColumn(name: string, values: readonly string[]): Listing {
  return { columns: [{ name, type: STRING }], rows: [...new Set(values)].sort().map((value) => [value]) };
}

/** The filter applies to the first column. */
function filtered(listing: Listing, filter: NameFilter | null, binding: Binding): Listing {
  if (filter === null) return listing;
  const name = binding.newColumn("name", STRING);
  const args = [name, textLiteral(filter.pattern)].map((arg) => (filter.ignoreCase ? call("LOWER", [arg]) : arg));
  const matches = compileRowFunction(call("LIKE", args), [name], binding.options.context);
  const rows = withinTime(PLANNING_TIME_MS, () => listing.rows.filter((row) => matches(row) !== filter.negated));
  if (rows !== TIMED_OUT) return { ...listing, rows };
  throw new SqlError(`The pattern takes more than ${PLANNING_TIME_MS} ms to match.`);
}
