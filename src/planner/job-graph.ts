import type { Json } from "../common/json.js";
import type { SqlType } from "../data/types.js";
import type { ColumnRef, Expr } from "../expr/expr.js";
import type { QueryContext } from "../functions/definition.js";
import type { Settings } from "../options/option.js";
import type { PhysicalOperator } from "./operators.js";
import type { StreamVertex } from "./stream-vertex.js";

export const JOB_GRAPH_VERSION = 1;

/** All that the runtime is told about a job. It is plain JSON, and each slot generates its own code from it. */
export interface JobGraph<Vertex = JobVertex> {
  readonly version: typeof JOB_GRAPH_VERSION;
  readonly name: string;
  readonly context: QueryContext;
  readonly settings: Settings;
  /** In any order. */
  readonly vertices: readonly Vertex[];
  readonly edges: readonly JobEdge[];
  /** Tasks measure each operator, for EXPLAIN ANALYZE. */
  readonly profiled?: boolean;
}

export type AnyVertex = JobVertex | StreamVertex;

/** A stream's batch vertices only feed its lookup joins. Its `name` is what its checkpoints are filed under. */
export interface StreamJobGraph extends JobGraph<AnyVertex> {
  /** `pipeline.max-parallelism`. No vertex behind a `key-group` edge has more subtasks. */
  readonly keyGroups: number;
}

export type AnyJobGraph = JobGraph | StreamJobGraph;

export function isStreamVertex(vertex: AnyVertex): vertex is StreamVertex {
  return "streaming" in vertex;
}

export function streamVerticesOf(graph: StreamJobGraph): StreamVertex[] {
  return graph.vertices.filter(isStreamVertex);
}

/** Whether fewer than `parallelism` tasks may run. */
export function mayShrink(vertex: AnyVertex): boolean {
  return "adaptive" in vertex;
}

export function isStreamGraph(graph: AnyJobGraph): graph is StreamJobGraph {
  return "keyGroups" in graph;
}

/** A chain of operators that runs as `parallelism` tasks. */
export interface JobVertex {
  readonly id: number;
  readonly name: string;
  readonly parallelism: number;
  /** The user has chosen its parallelism. */
  readonly isPinned?: boolean;
  /**
   * Set if `parallelism` is only the most tasks that it may get. The size of the leader's inputs decides, and the leader
   * is the vertex itself unless a forward edge feeds it.
   */
  readonly adaptive?: { readonly leader: number; readonly cores: number };
  readonly slotSharingGroup: string;
  readonly input: VertexInput;
  /** The columns of the input's batches, under the ids by which this chain knows them. */
  readonly inputColumns: readonly ColumnRef[];
  readonly operators: readonly PhysicalOperator[];
  /** The columns that go to the sink and to every outgoing edge. One id may appear twice. */
  readonly outputColumns: readonly ColumnRef[];
  readonly sink: VertexSink | null;
}

export type VertexInput =
  /** Subtask `i` of `n` reads splits `floor(i * count / n)` up to `floor((i + 1) * count / n)`. */
  | { readonly kind: "source"; readonly connector: string; readonly spec: Json; readonly splits: readonly Json[] }
  /** Only subtask 0 gives the rows. */
  | { readonly kind: "values"; readonly rows: readonly (readonly Expr[])[] }
  /** The union of the edges. Blocking ones are read in this order, and each in the order of its producer's subtasks. */
  | { readonly kind: "edges"; readonly edges: readonly number[] };

export type VertexSink =
  /** The client gets the subtasks' rows in the order of the subtasks. */
  | { readonly kind: "client" }
  /** `index` picks the `TableSink` that commits, among those submitted with the job. */
  | { readonly kind: "table"; readonly index: number; readonly connector: string; readonly spec: Json };

export interface JobEdge {
  readonly id: number;
  readonly from: number;
  readonly to: number;
  /** Pipelined data is consumed while it is produced. Blocking data is persisted, and consumed when complete. */
  readonly exchange: "pipelined" | "blocking";
  readonly distribution: Distribution;
  /** For a stream's edge that is `forward` while its ends are equally parallel: what it is when they are not. */
  readonly whenUnequal?: Distribution;
  readonly types: readonly SqlType[];
}

export type Distribution =
  /** Subtask `i` to subtask `i`. Every other kind connects all to all. */
  | { readonly kind: "forward" }
  /** By the values at these positions. */
  | { readonly kind: "hash"; readonly keys: readonly number[] }
  /** To the subtask that owns the key group of the values at these positions. Only in streams. */
  | { readonly kind: "key-group"; readonly keys: readonly number[] }
  | { readonly kind: "broadcast" }
  /** Whole batches, to each consumer in turn. */
  | { readonly kind: "rebalance" }
  /** To a consumer with one subtask. */
  | { readonly kind: "gather" };
