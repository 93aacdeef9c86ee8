import type { AggregateCall, Assignment, ColumnRef, Expr, SortKey, WindowCall } from "../expr/expr.js";
import type { RowPattern } from "../sql/row-pattern.js";
import type { WindowShape } from "../sql/logical-plan.js";
import type { JoinKey } from "./operators.js";

/**
 * An operator of a stream that keeps state. Its batches have exactly the columns stated here. Arguments of aggregates
 * are columns or literals. One with two inputs is the first of its vertex.
 */
export type StatefulOperator = Stateful &
  (
    | GroupAggregate
    | WindowAggregate
    | SessionRows
    | StreamOver
    | StreamRank
    | WindowRank
    | Deduplicate
    | TimeSort
    | StreamLimit
    | RegularJoin
    | WindowJoin
    | IntervalJoin
    | TemporalJoin
    | MatchRecognize
    | NormaliseUpserts
    | MaterialiseUpserts
  );

export interface Stateful {
  readonly identity: StateIdentity;
  readonly inputs: readonly StreamInput[];
  readonly output: StreamLayout;
  /** State of a key that has not been written for this long may go. 0 keeps it. Operators driven by time ignore it. */
  readonly ttlMs: number;
}

/** Decides whether stored state belongs to an operator of a script that may have been edited. */
export interface StateIdentity {
  /** Readable, unique in the job, and unchanged by edits elsewhere in the script. */
  readonly uid: string;
  /** What must be the same for the state to fit, by aspect: "keys", "aggregates", "window" and so on. */
  readonly shape: Readonly<Record<string, string>>;
}

export interface StreamLayout {
  readonly columns: readonly ColumnRef[];
  /** If the stream can update, batches have this column after the others. */
  readonly rowKind: ColumnRef | null;
}

export interface StreamInput extends StreamLayout {
  /** The input is partitioned by these, and state is filed under their key group. None means a single task. */
  readonly keys: readonly ColumnRef[];
}

/**
 * A TIMESTAMP or TIMESTAMP_LTZ of precision 3 or less. In event time it is compared with the watermark, which is on the
 * column's own scale. In processing time the operator reads the clock, and ignores the column's values.
 */
export interface TimeAttribute {
  readonly column: ColumnRef;
  readonly domain: "event" | "processing";
}

/** Windows that an earlier operator has put in columns. They are local times if `time` was a TIMESTAMP_LTZ. */
export interface AttachedWindow {
  readonly end: ColumnRef;
  readonly domain: TimeAttribute["domain"];
  readonly isLocalTime: boolean;
}

/** Gives the keys and the aggregates, and updates them. A group whose rows have all been retracted is deleted. */
export interface GroupAggregate {
  readonly kind: "group-aggregate";
  readonly aggregates: readonly AggregateCall[];
}

/** Gives `groupBy`, the aggregates, and the window's start and end, once, when the window closes. */
export interface WindowAggregate {
  readonly kind: "window-aggregate";
  /** Includes the input's keys. For sessions, a key's rows share their sessions, and are then grouped by these. */
  readonly groupBy: readonly ColumnRef[];
  readonly aggregates: readonly AggregateCall[];
  readonly windows:
    | { readonly kind: "assigned"; readonly time: TimeAttribute; readonly shape: WindowShape }
    | ({ readonly kind: "attached"; readonly start: ColumnRef } & AttachedWindow);
}

/** Gives each row with its session's start and end, when the session closes. */
export interface SessionRows {
  readonly kind: "session-rows";
  readonly time: TimeAttribute;
  readonly gapMs: number;
}

/** Gives each row with the calls' results, in order of time. Every frame ends at the current row or its last peer. */
export interface StreamOver {
  readonly kind: "stream-over";
  readonly time: TimeAttribute;
  readonly calls: readonly WindowCall[];
}

export interface Ranking {
  readonly function: "ROW_NUMBER" | "RANK" | "DENSE_RANK";
  /** Rows that tie rank in their order of arrival. */
  readonly orderBy: readonly SortKey[];
  /** The ranks to keep, counting from 1, both included. */
  readonly first: number;
  readonly last: number;
  /** Whether each row is followed by its rank, a BIGINT. */
  readonly givesRank: boolean;
}

/** Gives the best rows of each key, and updates them. */
export interface StreamRank extends Ranking {
  readonly kind: "stream-rank";
}

/** Gives the best rows of each key in each window, once, when it closes. */
export interface WindowRank extends Ranking {
  readonly kind: "window-rank";
  readonly window: AttachedWindow;
  /** Only the last row in time is kept, and of several with that time, the last to arrive. */
  readonly keepsLast: boolean;
}

/** Gives the first or last row of each key. The first needs no updates: in event time it waits for the watermark. */
export interface Deduplicate {
  readonly kind: "deduplicate";
  readonly time: TimeAttribute;
  readonly keep: "first" | "last";
}

/** Gives the rows in order of time, and then of `thenBy`, as the watermark passes them. */
export interface TimeSort {
  readonly kind: "time-sort";
  readonly time: TimeAttribute;
  readonly thenBy: readonly SortKey[];
}

/** For an input that only inserts. Once it has its rows, the job ends. */
export interface StreamLimit {
  readonly kind: "stream-limit";
  readonly offset: number;
  readonly count: number | null;
}

/** Gives the left columns, then the right ones, or the mark, or (for `semi` and `anti`) nothing more. */
export interface StreamJoin<Type extends string> {
  readonly type: Type;
  /** For each pair of the inputs' keys. */
  readonly nullsEqual: readonly JoinKey["nullsEqual"][];
  readonly residual: Expr | null;
}

export type StreamJoinType = "inner" | "left" | "full" | "semi" | "anti" | "mark" | "single";

export interface RegularJoin extends StreamJoin<StreamJoinType> {
  readonly kind: "regular-join";
}

/** Joins the rows of each window when it closes. */
export interface WindowJoin extends StreamJoin<StreamJoinType> {
  readonly kind: "window-join";
  readonly windows: readonly [AttachedWindow, AttachedWindow];
}

/** Joins rows whose `left time - right time` is within the bounds, both included. It holds the watermark back. */
export interface IntervalJoin extends StreamJoin<"inner" | "left" | "full"> {
  readonly kind: "interval-join";
  readonly times: readonly [TimeAttribute, TimeAttribute];
  readonly lowerMs: number;
  readonly upperMs: number;
}

/** Joins each left row with the version of the right row, by its primary key, that held at the left row's time. */
export interface TemporalJoin extends StreamJoin<"inner" | "left"> {
  readonly kind: "temporal-join";
  readonly times: readonly [TimeAttribute, TimeAttribute];
}

/** Gives the keys and the measures of each match. */
export interface MatchRecognize {
  readonly kind: "match-recognize";
  readonly time: TimeAttribute;
  readonly thenBy: readonly SortKey[];
  readonly pattern: RowPattern;
  readonly measures: readonly Assignment[];
}

/** Turns upserts by the input's keys into a stream that retracts. */
export interface NormaliseUpserts {
  readonly kind: "normalise-upserts";
}

/** Turns retractions that may have overtaken one another into upserts by the input's keys that end up right. */
export interface MaterialiseUpserts {
  readonly kind: "materialise-upserts";
}
