import { SqlError } from "../../common/errors.js";
import { isTimestamp } from "../../data/types.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import type { Expression } from "../ast.js";
import type { LogicalPlan } from "../logical-plan.js";
import { inputsOf, outputsOf } from "../plan-structure.js";
import { newClause } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindExpression } from "./expression.js";
import type { Pairing } from "./join.js";
import type { Scope } from "./scope.js";

const CLAUSE = "FOR SYSTEM_TIME AS OF";

export function bindTemporalJoin(
  { type, left, right, correlated, condition, steps, position }: Pairing,
  asOf: Expression,
  leftScope: Scope,
  environment: Environment,
): LogicalPlan {
  if (type === "right" || type === "full") {
    throw new SqlError(`${CLAUSE} needs an inner or LEFT JOIN, not a ${type.toUpperCase()} JOIN.`, position);
  }
  if (correlated || steps.length > 0) {
    throw new SqlError(`A join with ${CLAUSE} cannot be lateral, or have a subquery in its condition.`, position);
  }
  const time = bindExpression(asOf, newClause(CLAUSE, { ...environment, outer: null }, leftScope, { steps: null }));
  const join = { kind: "temporal-join", type, left, right, condition } as const;
  if (isTimestamp(time.type) && followsClock(time, left)) return { ...join, time: null, versionTimes: [] };
  if (time.kind !== "column" || !isTimestamp(time.type)) {
    throw new SqlError(`${CLAUSE} needs a time column of the join's left side, or PROCTIME().`, asOf.position);
  }
  return { ...join, time, versionTimes: outputsOf(right).filter((column) => isTimestamp(column.type)) };
}

/** Whether a time is PROCTIME(), or the time of a window over it. */
function followsClock(time: Expr, plan: LogicalPlan): boolean {
  if (time.kind === "literal") return false;
  if (time.kind === "call") {
    const isWindowTime = (time.name === "CAST" || time.name === "-") && followsClock(time.args[0], plan);
    return time.name === "PROCTIME" || isWindowTime;
  }
  const source = sourceOf(time, plan);
  const inputs = inputsOf(plan);
  return (plan.kind === "set-operation" ? inputs.slice(0, 1) : inputs).some((input) => followsClock(source, input));
}

function sourceOf(column: ColumnRef, plan: LogicalPlan): Expr {
  if (plan.kind === "project") return plan.assignments.find(({ output }) => output.id === column.id)?.expr ?? column;
  if (plan.kind === "time-window" && plan.end.id === column.id) return plan.time;
  if (plan.kind !== "set-operation") return column;
  return plan.inputs[0].columns[plan.columns.findIndex(({ id }) => id === column.id)] ?? column;
}
