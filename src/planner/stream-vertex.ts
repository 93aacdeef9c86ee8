import type { Json } from "../common/json.js";
import type { ColumnRef, Expr } from "../expr/expr.js";
import type {
  ExpandOperator,
  FilterOperator,
  HashJoinOperator,
  ProjectOperator,
  TimeWindowOperator,
  UnnestOperator,
} from "./operators.js";
import type { StatefulOperator, StateIdentity } from "./stream-operators.js";

/**
 * A vertex of a stream. Its edges are pipelined, and carry watermarks and barriers in line. The exception is the build
 * side of a lookup join: a blocking broadcast from ordinary batch vertices, which take no part in checkpoints.
 */
export interface StreamVertex {
  readonly streaming: true;
  readonly id: number;
  readonly name: string;
  readonly parallelism: number;
  /** The most tasks that a rescale may give it: 1 if it must see all rows, and otherwise usually the key groups. */
  readonly maxParallelism: number;
  readonly slotSharingGroup: string;
  readonly input: StreamVertexInput;
  /** Row kinds included. If there are two inputs, the first operator states their columns instead. */
  readonly inputColumns: readonly ColumnRef[];
  readonly operators: readonly (StatelessOperator | StatefulOperator)[];
  /** Row kinds included. */
  readonly outputColumns: readonly ColumnRef[];
  readonly sink: StreamVertexSink | null;
}

/** These are the batch operators. A join is one that decides each probe row at once, and a window is no session. */
export type StatelessOperator =
  FilterOperator | ProjectOperator | ExpandOperator | UnnestOperator | TimeWindowOperator | HashJoinOperator;

export type StreamVertexInput =
  | {
      readonly kind: "stream-source";
      readonly identity: StateIdentity;
      readonly connector: string;
      readonly spec: Json;
      readonly replayable: boolean;
      readonly watermark: WatermarkStrategy | null;
    }
  /** Subtask 0 gives the rows once, and not again after a restore. */
  | { readonly kind: "stream-values"; readonly identity: StateIdentity; readonly rows: readonly (readonly Expr[])[] }
  /** One or two inputs, each the union of its edges. */
  | { readonly kind: "stream-edges"; readonly inputs: readonly (readonly number[])[] };

export interface WatermarkStrategy {
  /** The table and its time column, for messages. */
  readonly label: string;
  /** Over `inputColumns`, in milliseconds. A split's watermark is the greatest value so far. */
  readonly expr: Expr;
  /** A split that has been caught up for this long is left out of the watermark. 0 is never. */
  readonly idleTimeoutMs: number;
}

export type StreamVertexSink =
  /** Rows go to the client as they are produced. */
  | { readonly kind: "stream-client" }
  /** `index` picks the `StreamSink` among those submitted with the job. */
  | {
      readonly kind: "stream-table";
      readonly index: number;
      readonly identity: StateIdentity;
      readonly connector: string;
      readonly spec: Json;
    };
