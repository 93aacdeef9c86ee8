import { BIGINT, isInteger } from "../../data/types.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { constantOf, literal } from "../../expr/literal.js";
import { readsAny } from "../columns.js";
import { conjunctsOf, withoutWidening } from "../conditions.js";
import { type Filter, isSelection, type Limit, type Over } from "../plan.js";
import type { Ranking, TimeAttribute } from "../stream-operators.js";
import { attached, rolesOfWindow, timeAttributeOf, windowAmong } from "./facts.js";
import { keyAfterShuffle } from "./exchanges.js";
import { extend, newUpdates } from "./flow.js";
import { lowerOver } from "./lower-ordered.js";
import type { Flow, Lowering } from "./lowering.js";
import { filterRows } from "./row-steps.js";
import { addStateful, inStoredOrder, withExactRetractions } from "./stateful.js";

export const ALL_RANKS = Number.MAX_SAFE_INTEGER;

export interface Rank extends Omit<Ranking, "givesRank"> {
  readonly partitionBy: readonly ColumnRef[];
  /** `null` if nothing reads the rank. */
  readonly output: ColumnRef | null;
}

export function isRanking(name: string): name is Ranking["function"] {
  return name === "ROW_NUMBER" || name === "RANK" || name === "DENSE_RANK";
}

/** A filter on the result of an OVER, which is a Top-N if it bounds a rank. */
export function lowerRanking(filter: Filter, over: Over, lowering: Lowering): Flow {
  const input = lowering.lower(over.input);
  const conditions = conjunctsOf(filter.condition);
  const [{ name, output }] = over.calls;
  const bounds = conditions.map((condition) => boundsOf(condition, output));
  const last = Math.min(ALL_RANKS, ...bounds.map((each) => each?.last ?? ALL_RANKS));
  if (over.calls.length > 1 || !isRanking(name) || last === ALL_RANKS) {
    return filterRows(lowerOver(over, input, lowering), conditions, lowering);
  }
  const first = Math.max(1, ...bounds.map((each) => each?.first ?? 1));
  // A range without a rank in it is left to the conditions.
  const others = first > last ? conditions : conditions.filter((_, index) => bounds[index] === undefined);
  const isRead = lowering.isReadBeyond(output, filter) || others.some((each) => readsAny(each, new Set([output.id])));
  const range = first > last ? { first: 1, last: 1 } : { first, last };
  const rank = { ...range, function: name, partitionBy: over.partitionBy, orderBy: over.orderBy };
  return filterRows(rankRows(input, { ...rank, output: isRead ? output : null }, lowering), others, lowering);
}

function boundsOf(condition: Expr, rank: ColumnRef): { first?: number; last?: number } | undefined {
  if (condition.kind !== "call" || condition.args.length !== 2) return undefined;
  const [column, limit] = [withoutWidening(condition.args[0]), condition.args[1]];
  const value = constantOf(limit);
  if (column.kind !== "column" || column.id !== rank.id || typeof value !== "number" || !isInteger(limit.type)) {
    return undefined;
  }
  const bounds = new Map([
    ["=", { first: value, last: value }],
    ["<", { last: value - 1 }],
    ["<=", { last: value }],
    [">", { first: value + 1 }],
    [">=", { first: value }],
  ]);
  return bounds.get(condition.name);
}

export function lowerLimit({ input, offset, count }: Limit, lowering: Lowering): Flow {
  const below = isSelection(input) ? input.input : input;
  const orderBy = below.kind === "sort" ? below.keys : [];
  const flow = lowering.lower(below.kind === "sort" ? below.input : input);
  if (orderBy.length > 0 || flow.updates !== null) {
    const range = { first: offset + 1, last: count === null ? ALL_RANKS : offset + count };
    return rankRows(flow, { ...range, function: "ROW_NUMBER", partitionBy: [], orderBy, output: null }, lowering);
  }
  const { columns, roles } = flow;
  const operator = { kind: "stream-limit", offset, count } as const;
  return addStateful({ operator, inputs: [{ flow, keys: [] }], output: { columns, roles }, shape: {} }, lowering);
}

/** Chooses the cheapest operator that gives these ranks. */
export function rankRows(input: Flow, rank: Rank, lowering: Lowering): Flow {
  const { partitionBy, output, ...rest } = rank;
  const { identities } = lowering;
  const flow = inStoredOrder(withExactRetractions(input, lowering), lowering);
  if (output) identities.define(output, `${rank.function}()`);
  const bounds = flow.updates === null ? windowAmong(flow, partitionBy) : undefined;
  const time = rank.orderBy.length === 1 ? timeAttributeOf(flow, rank.orderBy[0].column) : undefined;
  const isOneRow = rank.function === "ROW_NUMBER" && rank.first === rank.last;
  const deduplicates = time !== undefined && isOneRow && rank.last === 1 && flow.updates === null;
  if (deduplicates && !bounds) return deduplicate(flow, rank, time, lowering);

  const ranking = { ...rest, givesRank: output !== null };
  const columns = flow.columns.concat(output ?? []);
  const shape = {
    columns: identities.columns(flow.columns),
    order: identities.order(rank.orderBy),
    ranks: `${rank.function} from ${rank.first}${rank.last === ALL_RANKS ? "" : ` to ${rank.last}`}`,
  };
  if (bounds) {
    const keys = partitionBy.filter(({ id }) => id !== bounds.end.id);
    const keepsLast = deduplicates && rank.orderBy[0].descending;
    return addStateful(
      {
        operator: { kind: "window-rank", ...ranking, window: attached(bounds), keepsLast },
        inputs: [{ flow, keys }],
        output: { columns, roles: rolesOfWindow(flow, bounds.window) },
        shape: { ...shape, window: bounds.window.description },
      },
      lowering,
    );
  }
  const cause = flow.updates?.cause ?? {
    operator: "a Top-N",
    fix: "rank the rows of a window such as TUMBLE, with window_start and window_end in PARTITION BY",
  };
  const ownKey = rank.function !== "ROW_NUMBER" ? null : isOneRow ? partitionBy : output && [...partitionBy, output];
  const uniqueKey = ownKey ?? keyAfterShuffle(flow, partitionBy);
  return addStateful(
    {
      operator: { kind: "stream-rank", ...ranking },
      inputs: [{ flow, keys: partitionBy }],
      output: { columns, uniqueKey, updates: { ...newUpdates(cause, false, lowering), deletesFirst: true } },
      shape,
    },
    lowering,
  );
}

function deduplicate(
  flow: Flow,
  { partitionBy: keys, orderBy, output }: Rank,
  time: TimeAttribute,
  lowering: Lowering,
): Flow {
  const { identities } = lowering;
  const { columns, roles } = flow;
  const keep = orderBy[0].descending ? "last" : "first";
  const cause = {
    operator: "keeping the last row of each key",
    fix: "keep the first row, or the last one of each window",
  };
  const updates = keep === "first" ? null : newUpdates(cause, true, lowering);
  const kept = addStateful(
    {
      operator: { kind: "deduplicate", time, keep },
      inputs: [{ flow, keys }],
      output: { columns, roles, updates, uniqueKey: keys },
      shape: { columns: identities.columns(columns), keep: `${keep} by ${identities.expr(time.column)}` },
    },
    lowering,
  );
  return output ? extend(kept, [{ output, expr: literal(BIGINT, 1) }], lowering) : kept;
}
