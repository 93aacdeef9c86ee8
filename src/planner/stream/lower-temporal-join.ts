import { SqlError } from "../../common/errors.js";
import { typeName } from "../../data/types.js";
import { and, call } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { printName } from "../../expr/print.js";
import { extend, outputsOf, withoutRepeats } from "../columns.js";
import { type Equality, type JoinCondition, splitJoinCondition } from "../conditions.js";
import type { TemporalJoin } from "../plan.js";
import { tablesOf } from "../tables.js";
import { tableName } from "../print/names.js";
import type { TimeAttribute } from "../stream-operators.js";
import { requireTime, timeAttributeOf } from "./facts.js";
import { spread } from "./exchanges.js";
import { append, materialise, newUpdates } from "./flow.js";
import { prepareJoin } from "./lower-join.js";
import type { Flow, Lowering } from "./lowering.js";
import { readyToDecide } from "./row-steps.js";
import { addStateful, withExactRetractions } from "./stateful.js";

const CLAUSE = "FOR SYSTEM_TIME AS OF";

export function lowerTemporalJoin(plan: TemporalJoin, lowering: Lowering): Flow {
  const condition = splitJoinCondition({ ...plan, kind: "join" });
  if (plan.time === null) return lookUp(plan, condition, lowering);
  const left = withExactRetractions(lowering.lower(plan.left), lowering);
  const right = lowering.lower(plan.right);
  const time = requireTime(left, plan.time, CLAUSE);
  const times = [time, versionTimeOf(right, time)] as const;
  const { join, inputs, shape, ...output } = prepareJoin(plan, [left, right], byPrimaryKey(condition, right), lowering);
  const updates = left.updates && newUpdates(left.updates.cause, false, lowering);
  const roles = new Map([...left.roles].filter(([, role]) => role.window === undefined || role.kind === "time"));
  return addStateful(
    {
      operator: { kind: "temporal-join", ...join, times },
      inputs,
      output: { ...output, updates, roles },
      shape: { ...shape, times: lowering.identities.columns(times.map(({ column }) => column)) },
    },
    lowering,
  );
}

function versionTimeOf(right: Flow, { column }: TimeAttribute): TimeAttribute {
  const time = right.columns.map((each) => timeAttributeOf(right, each)).find((each) => each?.domain === "event");
  if (time === undefined) {
    throw new SqlError(
      `The right side of ${CLAUSE} has no event time to tell its versions apart. Give its table a WATERMARK and ` +
        "select that column, or look it up as it is now, AS OF a PROCTIME() column.",
    );
  }
  if (time.column.type.kind !== column.type.kind) {
    const types = [column, time.column].map(({ name, type }) => `'${name}' is ${typeName(type)}`);
    throw new SqlError(`The times of a join with ${CLAUSE} must be of one type, but ${types.join(" and ")}.`);
  }
  return time;
}

/** Versions are filed under the primary key alone, so any other equality is tested on the version that is found. */
function byPrimaryKey({ keys, residual }: JoinCondition, { uniqueKey }: Flow): JoinCondition {
  const found = uniqueKey?.map(({ id }) => keys.find(({ right }) => right.kind === "column" && right.id === id));
  if (!found?.every((key) => key !== undefined)) {
    throw new SqlError(
      `The right side of ${CLAUSE} needs a primary key, and the join's condition must equate all of it. Declare ` +
        "PRIMARY KEY (...) NOT ENFORCED, or use a view that keeps the last row of each key with ROW_NUMBER.",
    );
  }
  const test = ({ left, right, nullsEqual }: Equality): Expr =>
    call(nullsEqual ? "IS NOT DISTINCT FROM" : "=", [left, right]);
  return { keys: found, residual: [...keys.filter((key) => !found.includes(key)).map(test), ...residual] };
}

/** The right side is read once, as a batch, into a table that every task probes. */
function lookUp(plan: TemporalJoin, { keys, residual }: JoinCondition, lowering: Lowering): Flow {
  const input = spread(readyToDecide(lowering.lower(plan.left), [plan.condition], lowering), lowering);
  const [flow, probes] = materialise(
    input,
    keys.map(({ left }) => left),
    lowering,
  );
  const builds = keys.map(({ right: expr }) => {
    const output: ColumnRef = expr.kind === "column" ? expr : lowering.newColumn({ name: "key", type: expr.type });
    return { output, expr };
  });
  const tables = tablesOf({ plan: plan.right }).map(tableName).join(", ");
  const found = outputsOf(plan.right);
  for (const column of found) lowering.identities.define(column, `${tables}.${printName(column.name)}`);
  const buildColumns = withoutRepeats([...found, ...builds.map(({ output }) => output)]);
  const operator = {
    kind: "hash-join",
    type: plan.type === "inner" ? "inner" : "probe-outer",
    buildVertex: lowering.lowerBatch(extend(plan.right, builds), buildColumns),
    buildColumns,
    keys: keys.map(({ nullsEqual }, at) => ({ probe: probes[at], build: builds[at].output, nullsEqual })),
    residual: residual.length > 0 ? and(residual) : null,
  } as const;
  return append(flow, operator, { columns: [...flow.columns, ...found], uniqueKey: null }, lowering);
}
