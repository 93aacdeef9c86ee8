import { SqlError } from "../../common/errors.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { Name, Query, QueryBody } from "../ast.js";
import { checkLimit, claimHeapFor } from "../limits.js";
import { checkDistinct } from "../names.js";
import { selectAll } from "../parser/nodes.js";
import { depthOf } from "../plan-structure.js";
import type { Environment, VisibleCommonTable } from "./environment.js";
import { bindCount } from "./expression.js";
import type { Result } from "./plans.js";
import { Scope } from "./scope.js";
import { bindSelect, bindSelectOver } from "./select.js";
import { bindCompound } from "./set-operation.js";
import { bindValues } from "./values.js";

export function bindQuery(node: QueryBody, environment: Environment): Result {
  const { binding } = environment;
  checkLimit("queryBlocks", ++binding.queryBlocks, node.position);
  checkLimit("queryDepth", binding.queryDepth++, node.position);
  const result = bindByKind(node, environment);
  binding.queryDepth--;
  checkLimit("columns", binding.nextColumnId, node.position);
  checkLimit("planDepth", depthOf(result.plan), node.position);
  // For the planner, which makes no claims of its own.
  claimHeapFor("part", binding.expressionParts + binding.nextColumnId);
  return result;
}

export function bindCommonTable({ definition, environment }: VisibleCommonTable): Result {
  environment.binding.usedCommonTables.add(definition);
  const { plan, output } = bindQuery(definition.query, environment);
  return { plan, output: renamed(output, definition.columns, definition.name) };
}

/** Applies a list of column names, as in `AS t (a, b)`. */
export function renamed<Column extends Pick<ColumnRef, "name">>(
  columns: readonly Column[],
  names: readonly Name[] | null,
  table: Name,
): readonly Column[] {
  if (names === null) return columns;
  if (names.length !== columns.length) {
    const counts = `${columns.length}, but ${names.length} ${names.length === 1 ? "is" : "are"} named`;
    throw new SqlError(`The number of columns in '${table.text}' is ${counts}.`, names[0].position);
  }
  checkDistinct(names, "column");
  return columns.map((column, index) => ({ ...column, name: names[index].text }));
}

function bindByKind(node: QueryBody, environment: Environment): Result {
  switch (node.kind) {
    case "select":
      return bindSelect(node, [], environment);
    case "values":
      return bindValues(node, environment);
    case "compound":
      return bindCompound(node, environment);
    case "query":
      return bindWith(node, environment);
  }
}

function bindWith(node: Query, outside: Environment): Result {
  checkDistinct(
    node.with.map(({ name }) => name),
    "WITH query",
  );
  const tables: VisibleCommonTable[] = [];
  let environment = outside;
  for (const definition of node.with) {
    const commonTable = { definition, environment };
    tables.push(commonTable);
    outside.binding.commonTableNames.add(definition.name.text.toLowerCase());
    environment = { ...environment, commonTable };
  }
  const result = limited(bindSorted(node, environment), node, environment);
  // A WITH query is bound where it is read. One that is never read must still be right.
  for (const table of tables.reverse())
    if (!outside.binding.usedCommonTables.has(table.definition)) bindCommonTable(table);
  return result;
}

function bindSorted({ body, orderBy, position }: Query, environment: Environment): Result {
  if (body.kind === "select") return bindSelect(body, orderBy, environment);
  const { plan, output } = bindByKind(body, environment);
  if (orderBy.length === 0) return { plan, output };
  return bindSelectOver({ plan, scope: Scope.of(output) }, selectAll(null, position), orderBy, environment);
}

function limited({ plan, output }: Result, node: Query, environment: Environment): Result {
  const offset = node.offset === null ? 0 : bindCount(node.offset, "OFFSET", environment);
  const count = node.limit === null ? null : bindCount(node.limit, "LIMIT", environment);
  return { plan: offset === 0 && count === null ? plan : { kind: "limit", input: plan, offset, count }, output };
}
