import { type Position, SqlError } from "../../common/errors.js";
import type { ConnectorColumn } from "../../connectors/connector.js";
import { wrap, type Exact } from "../../data/exact.js";
import { bitsOf, isInteger, isNumeric, isText, isTimestamp, type SqlType, typeName } from "../../data/types.js";
import { call, cast } from "../../expr/build.js";
import { evaluateConstant } from "../../expr/evaluate.js";
import type { ColumnRef, Expr, Literal } from "../../expr/expr.js";
import { literal, valueOf } from "../../expr/literal.js";
import { canAssign } from "../../functions/coercion.js";
import type { Insert } from "../ast.js";
import type { BoundInsert } from "../bound-statement.js";
import { type CatalogTable, connectorTableOf, storedColumns } from "../catalog/entry.js";
import type { BoundQuery, LogicalPlan } from "../logical-plan.js";
import { findAll } from "../names.js";
import { textLiteral } from "./constant.js";
import type { Binding, Environment } from "./environment.js";
import { bindFolded } from "./expression.js";
import { project } from "./plans.js";
import { bindQuery } from "./query.js";
import { withHints } from "./table.js";

export function bindInsert(node: Insert, environment: Environment): BoundInsert {
  const { binding } = environment;
  const table = binding.options.catalog.get(node.table);
  if (table.kind === "view")
    throw new SqlError(`Cannot insert into '${table.name}': it is a view.`, node.table[0].position);
  const sink = withHints(connectorTableOf(table, "write"), node.hints, environment);
  const fixed = bindPartition(node, table, environment);
  const targets = targetNames(node, table, fixed);

  const { plan, output } = bindQuery(node.query, environment);
  if (output.length !== targets.length) {
    const counts = `the query has ${output.length}, but ${targets.length} ${targets.length === 1 ? "is" : "are"} needed`;
    throw new SqlError(
      `Wrong number of columns for '${table.name}': ${counts} (${targets.join(", ")}).`,
      node.query.position,
    );
  }
  const values = new Map<string, Expr>([...fixed, ...targets.map((name, index) => [name, output[index]] as const)]);
  const overwrite = Object.fromEntries([...fixed].map(([name, value]) => [name, valueOf(value)]));
  return {
    kind: "insert",
    query: fitToSink(plan, values, sink.columns, binding, node.query.position),
    sink,
    overwrite: node.overwrite ? overwrite : null,
    change: { kind: "none" },
  };
}

/** Gives the sink's columns in its order and types, from `values` by name. A column without a value is NULL. */
export function fitToSink(
  input: LogicalPlan,
  values: ReadonlyMap<string, Expr>,
  columns: readonly ConnectorColumn[],
  binding: Binding,
  position: Position,
): BoundQuery {
  const items = columns.map(({ name, type, nullable }) => {
    const value = values.get(name);
    if (value === undefined && !nullable)
      throw new SqlError(`The column '${name}' is NOT NULL and needs a value.`, position);
    if (value?.kind === "column" && !canAssign(value.type, type) && !holdsFittingLiterals(input, value, type)) {
      const types = `${typeName(value.type)} into the column '${name}', which is ${typeName(type)}`;
      throw new SqlError(`Cannot insert ${types}. Add a CAST.`, position);
    }
    const expr = cast(value ?? literal(type, null), type, position);
    return { name, expr: nullable ? expr : call("$NOT_NULL", [expr, textLiteral(name)], position) };
  });
  return { ...project(input, items, binding), nextColumnId: binding.nextColumnId };
}

/** A literal has one clear meaning in more types than a column has: 1 as a TINYINT, or '2024-02-29' as a DATE. */
function holdsFittingLiterals(plan: LogicalPlan, column: ColumnRef, type: SqlType): boolean {
  const fits = (expr: Expr): boolean => {
    if (expr.kind === "call")
      return expr.name === "CAST" && canAssign(expr.args[0].type, expr.type) && fits(expr.args[0]);
    if (expr.kind === "column") return false;
    const value = valueOf(expr);
    if (value === null) return true;
    if (isInteger(type)) return isInteger(expr.type) && wrap(value as Exact, bitsOf(type)) === value;
    if (type.kind === "FLOAT") return isNumeric(expr.type);
    return isText(expr.type) && (isTimestamp(type) || type.kind === "DATE" || type.kind === "TIME");
  };
  if (plan.kind === "project")
    return plan.assignments.some(({ output, expr }) => output.id === column.id && fits(expr));
  if (plan.kind !== "values") return false;
  const index = plan.columns.findIndex(({ id }) => id === column.id);
  return plan.rows.every((row) => fits(row[index]));
}

/** The values that the PARTITION clause fixes, by column. */
function bindPartition({ partition }: Insert, table: CatalogTable, environment: Environment): Map<string, Literal> {
  const keys = table.columns.filter(({ name }) => table.partitionKeys.includes(name));
  const columns = findAll(
    partition.map(({ column }) => column),
    keys,
    `a partition column of '${table.name}'`,
  );
  return new Map(
    partition.flatMap(({ value: node }, index) => {
      if (node === null) return [];
      const { name, type } = columns[index];
      const value = cast(bindFolded(node, "PARTITION", environment), type, node.position);
      return [[name, literal(type, evaluateConstant(value, environment.binding.options.context))] as const];
    }),
  );
}

/** The columns that the query must supply, in its order. */
function targetNames({ columns }: Insert, table: CatalogTable, fixed: ReadonlyMap<string, Literal>): string[] {
  const open = storedColumns(table, "write").filter(({ name }) => !fixed.has(name));
  const targets =
    columns === null ? open : findAll(columns, open, `a column of '${table.name}' that can be given a value`);
  return targets.map(({ name }) => name);
}
