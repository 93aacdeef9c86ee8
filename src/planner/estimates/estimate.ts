import { required } from "../../common/assert.js";
import type { ColumnStatistics } from "../../connectors/connector.js";
import { storageOf, type SqlType } from "../../data/types.js";
import type { ColumnId, Expr } from "../../expr/expr.js";
import { columnsIn } from "../../expr/walk.js";
import { withoutWidening } from "../conditions.js";

/** What a plan is expected to give. */
export interface Estimate {
  /** At least 1, so that a wrong guess of "nothing" cannot hide the cost of what follows. */
  readonly rows: number;
  readonly columns: ReadonlyMap<ColumnId, ColumnEstimate>;
}

export interface ColumnEstimate {
  readonly distinct: number;
  /** How many values those are drawn from. Unlike `distinct`, it is not reduced by conditions on other columns. */
  readonly domain: number;
  /** Whether the two counts were measured or follow from a join. If not, they are upper bounds. */
  readonly measured: boolean;
  readonly min?: number;
  readonly max?: number;
  readonly nullFraction: number;
  /** For a column that holds the result of a condition. */
  readonly trueFraction?: number;
  /** For a count, or a sum of values that are never negative. */
  readonly mean?: number;
  readonly bytes: number;
  /** The same object for the columns of one scan. */
  readonly origin: { readonly rows: number };
}

export function columnEstimate(
  type: SqlType,
  origin: ColumnEstimate["origin"],
  { distinct, min, max, nullFraction = 0, averageBytes }: ColumnStatistics = {},
): ColumnEstimate {
  const storage = storageOf(type);
  const span = storage === "exact" && min !== undefined && max !== undefined ? max - min + 1 : Infinity;
  const domain = Math.max(1, Math.min(distinct ?? Infinity, storage === "boolean" ? 2 : span, origin.rows));
  const isFixedWidth = storage === "boolean" || storage === "exact" || storage === "floating";
  const bytes = isFixedWidth ? 8 : 4 + (averageBytes ?? 20);
  return { distinct: domain, domain, measured: distinct !== undefined, min, max, nullFraction, bytes, origin };
}

export function exprEstimate(expr: Expr, input: Estimate): ColumnEstimate {
  const bare = withoutWidening(expr);
  if (bare.kind === "column") return required(input.columns, bare.id);
  if (bare.kind === "call" && bare.name === "$FINISH_SUM") return exprEstimate(bare.args[0], input);
  const sources = columnsIn([bare]).map(({ id }) => required(input.columns, id));
  const combinations = sources.reduce((product, { distinct }) => product * distinct, 1);
  return columnEstimate(bare.type, { rows: Math.min(input.rows, combinations) });
}

/** Far beyond any job that finishes, and far below where products of estimates overflow. */
const MAX_ROWS = 1e30;

export function estimateOf(rows: number, columns: Iterable<readonly [ColumnId, ColumnEstimate]>): Estimate {
  const bounded = Math.min(MAX_ROWS, Math.max(1, rows));
  const capped = new Map<ColumnId, ColumnEstimate>();
  for (const [id, column] of columns) {
    capped.set(id, column.distinct > bounded ? { ...column, distinct: bounded } : column);
  }
  return { rows: bounded, columns: capped };
}

export function rowBytes({ columns }: Estimate): number {
  let bytes = 0;
  for (const column of columns.values()) bytes += column.bytes;
  return bytes;
}

/** How many groups the keys form. */
export function groupCount(keys: readonly Expr[], input: Estimate): number {
  const counts = keys.map((key) => {
    const { distinct, measured, origin } = exprEstimate(key, input);
    // Grouping by a column suggests that its values repeat.
    return measured ? distinct : Math.min(distinct, Math.max(origin.rows / 10, 100));
  });
  return Math.min(
    input.rows,
    counts.reduce((product, count) => product * count, 1),
  );
}
