import { SqlError } from "../../common/errors.js";
import type { FrameBound, SortKey, WindowCall } from "../../expr/expr.js";
import type { Over, Sort } from "../plan.js";
import type { TimeAttribute } from "../stream-operators.js";
import { withColumnArguments } from "./call-arguments.js";
import { type Facts, requireInsertOnly, requireTime, timeAttributeOf, windowAmong } from "./facts.js";
import { extend } from "./flow.js";
import { type Identities, sortedBy } from "./identities.js";
import { ALL_RANKS, isRanking, rankRows } from "./lower-rank.js";
import type { Flow, Lowering } from "./lowering.js";
import { addStateful, inStoredOrder } from "./stateful.js";

export function lowerSort({ input, keys }: Sort, lowering: Lowering): Flow {
  const { identities } = lowering;
  const flow = inStoredOrder(lowering.lower(input), lowering);
  const [first, ...thenBy] = keys;
  const time = first.descending ? undefined : timeAttributeOf(flow, first.column);
  if (time === undefined) {
    throw new SqlError(
      "A stream can only be sorted by a time attribute first, ascending, since any later row might come before the " +
        "others. Add a LIMIT to keep the leading rows up to date, or leave out ORDER BY.",
    );
  }
  requireInsertOnly(flow, "ORDER BY without LIMIT");
  const { columns, roles } = flow;
  return addStateful(
    {
      operator: { kind: "time-sort", time, thenBy },
      inputs: [{ flow, keys: [] }],
      output: { columns, roles },
      shape: { columns: identities.columns(columns), order: identities.order(keys) },
    },
    lowering,
  );
}

export function lowerOver(plan: Over, input: Flow, lowering: Lowering): Flow {
  const { identities } = lowering;
  const { partitionBy, orderBy } = plan;
  const [{ name, output }] = plan.calls;
  // The rows of a window are finite, and INTERSECT ALL and EXCEPT ALL number rows that are equal.
  const ranksAll = orderBy.length === 0 || (input.updates === null && windowAmong(input, partitionBy) !== undefined);
  if (plan.calls.length === 1 && isRanking(name) && ranksAll) {
    return rankRows(input, { function: name, first: 1, last: ALL_RANKS, partitionBy, orderBy, output }, lowering);
  }
  const time = orderOfOver(plan, input);
  requireInsertOnly(input, "OVER");
  plan.calls.forEach(checkFrame);
  const restated = withColumnArguments(plan.calls, lowering);
  const flow = inStoredOrder(extend(input, restated.assignments, lowering), lowering);
  const describe = (call: WindowCall): string => describeCall(call, identities);
  const calls = sortedBy(restated.calls, describe);
  for (const call of calls) identities.define(call.output, describe(call));
  return addStateful(
    {
      operator: { kind: "stream-over", time, calls },
      inputs: [{ flow, keys: partitionBy }],
      output: { columns: [...flow.columns, ...calls.map((call) => call.output)], roles: flow.roles },
      shape: {
        columns: identities.columns(flow.columns),
        order: identities.order(orderBy),
        calls: calls.map(describe).join(", "),
      },
    },
    lowering,
  );
}

function orderOfOver({ calls, orderBy }: Over, input: Facts): TimeAttribute {
  const key: SortKey | undefined = orderBy.at(0);
  const isByTime = orderBy.length === 1 && key?.descending === false;
  const ranking = calls.find(({ name }) => isRanking(name));
  if (ranking && !(isByTime && timeAttributeOf(input, key.column))) {
    throw new SqlError(
      `In a stream, ${ranking.name} needs either an ORDER BY of one time attribute, ascending, or to be a Top-N: ` +
        "the only function over its window, in a subquery, with a condition such as WHERE rn <= 10 around it.",
    );
  }
  if (!isByTime) {
    throw new SqlError(
      "In a stream, OVER needs an ORDER BY of one time attribute, ascending. For a total over all rows, join with a GROUP BY.",
    );
  }
  return requireTime(input, key.column, "the ORDER BY of OVER");
}

const LOOKS_AHEAD = new Set(["LEAD", "NTILE", "CUME_DIST", "PERCENT_RANK"]);

function checkFrame({ name, frame: { end } }: WindowCall): void {
  if (LOOKS_AHEAD.has(name)) {
    throw new SqlError(`${name} is not supported in a stream, since it needs rows that have not come yet.`);
  }
  if (end.kind !== "current" && !(end.kind === "offset" && end.rows === 0)) {
    throw new SqlError(`In a stream, the frame of ${name} must end at CURRENT ROW.`);
  }
}

function describeCall(call: WindowCall, identities: Identities): string {
  const { unit, start } = call.frame;
  const from = (bound: FrameBound): string =>
    bound.kind === "value" ? identities.expr(bound.limit) : bound.kind === "offset" ? String(bound.rows) : bound.kind;
  return `${identities.call(call)} OVER ${unit} from ${from(start)}`;
}
