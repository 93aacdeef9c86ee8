import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { Expression, TableArgument, TableFunction } from "../ast.js";
import { newClause } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindExpression } from "./expression.js";
import { bindFrom } from "./from.js";
import { extend, materialize } from "./plans.js";
import { bindReference } from "./reference.js";
import { type Relation, Scope } from "./scope.js";
import { userFunctionNames } from "./user-call.js";
import { bindWindowShape, checkWindowTime, newWindowBounds, WINDOW_INTERVALS, windowTime } from "./window-shape.js";

/** TUMBLE, HOP, CUMULATE and SESSION, which are the only built-in table functions. */
export function bindTableFunction(node: TableFunction, environment: Environment): Relation {
  const { name, position } = node;
  const { binding } = environment;
  const args = argumentsByName(node, environment);
  const [data, descriptor] = [args.get("DATA"), args.get("TIMECOL")];
  if (data?.kind !== "table")
    throw new SqlError(`${name} needs a table first, as in TABLE orders.`, data?.position ?? position);
  if (descriptor?.kind !== "descriptor") {
    throw new SqlError(`${name} needs a time column second, as in DESCRIPTOR(ts).`, descriptor?.position ?? position);
  }
  if (name !== "SESSION" && data.partitionBy.length > 0) {
    throw new SqlError(`${name} takes no PARTITION BY. Only SESSION does.`, data.partitionBy[0].position);
  }
  const shape = bindWindowShape(name, (parameter) => valueOf(args.get(parameter)), environment, position);

  const input = bindFrom(data.table, environment);
  const clause = newClause(`the arguments of ${name}`, { ...environment, outer: null }, input.scope, { steps: null });
  const keys = [
    bindReference([descriptor.column], clause),
    ...data.partitionBy.map((key) => bindExpression(key, clause)),
  ];
  checkWindowTime(keys[0], name, descriptor.column.position);
  const { plan, output } = materialize(input.plan, keys, binding);
  const [time, ...partitionBy] = output;
  const window = shape.kind === "session" ? { ...shape, partitionBy } : shape;

  const [start, end] = newWindowBounds(binding);
  const expr = windowTime(end, time);
  const last = binding.newColumn("window_time", expr.type);
  // When windows are stacked, the new window's columns replace the old one's.
  const kept = input.scope
    .visible()
    .filter((column) => ![start, end, last].some((added) => added.name === column.name));
  return {
    plan: extend({ kind: "time-window", input: plan, time, window, start, end }, [{ output: last, expr }]),
    scope: new Scope([...kept.map((column) => ({ ...column, table: [] })), ...Scope.of([start, end, last]).columns]),
  };
}

function argumentsByName(
  { name, args, position }: TableFunction,
  environment: Environment,
): Map<string, TableArgument> {
  const intervals = WINDOW_INTERVALS.get(name);
  if (intervals === undefined) {
    throw new SqlError(
      `Unknown table function '${name}'.${didYouMean(name, [...WINDOW_INTERVALS.keys(), "UNNEST", ...userFunctionNames(environment)])}`,
      position,
    );
  }
  const parameters = ["DATA", "TIMECOL", ...intervals];
  const byName = new Map<string, TableArgument>();
  for (const [index, arg] of args.entries()) {
    const parameter = arg.name?.text.toUpperCase() ?? parameters[index];
    if (!parameters.includes(parameter))
      throw new SqlError(`${name} takes only ${parameters.join(", ")}.`, arg.position);
    if (byName.has(parameter)) throw new SqlError(`The ${parameter} of ${name} is given twice.`, arg.position);
    byName.set(parameter, arg);
  }
  return byName;
}

function valueOf(arg: TableArgument | undefined): Expression | undefined {
  if (arg !== undefined && arg.kind !== "value") throw new SqlError("Expected an interval here.", arg.position);
  return arg?.value;
}
