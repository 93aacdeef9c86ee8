import type { ChangelogMode } from "../../data/row-kind.js";
import type { ColumnRef } from "../../expr/expr.js";
import { renumberAfter } from "../build-job-graph.js";
import type { AnyVertex, JobEdge, JobGraph } from "../job-graph.js";
import type { HashJoinOperator } from "../operators.js";
import type { StreamVertex, StreamVertexInput, StreamVertexSink } from "../stream-vertex.js";
import { streamOperatorName } from "./print-stream-operator.js";

export const DEFAULT_GROUP = "default";

/** How many tasks a stage has, and which slots they share. */
export type Place = Pick<StreamVertex, "parallelism" | "maxParallelism" | "slotSharingGroup">;

/** A vertex that can still take more operators. */
export interface Stage extends Place {
  readonly input:
    | {
        readonly kind: "leaf";
        readonly name: string;
        readonly source: Exclude<StreamVertexInput, { kind: "stream-edges" }>;
      }
    | { readonly kind: "links"; readonly inputs: readonly (readonly Link[])[] };
  readonly inputColumns: readonly ColumnRef[];
  readonly inputMode: ChangelogMode;
  readonly steps: readonly { readonly operator: StageOperator; readonly mode: ChangelogMode }[];
}

export type StageOperator =
  | Exclude<StreamVertex["operators"][number], HashJoinOperator>
  | (Omit<HashJoinOperator, "buildEdge"> & { readonly buildVertex: number });

export type Link = Pick<JobEdge, "from" | "distribution" | "whenUnequal">;

/** Numbers vertices as they are finished, so each comes after those that it reads. */
export class GraphBuilder {
  readonly vertices: AnyVertex[] = [];
  readonly edges: JobEdge[] = [];
  /** For each stream vertex, the changelog mode of its input and then of each operator. */
  readonly modes = new Map<number, readonly ChangelogMode[]>();

  add(stage: Stage, outputColumns: readonly ColumnRef[], sink: StreamVertexSink | null = null): number {
    const { input, inputColumns, inputMode, steps, parallelism, maxParallelism, slotSharingGroup } = stage;
    const id = this.vertices.length;
    const connect = (link: Link): number => this.connect(link, id, "pipelined");
    const source: StreamVertexInput =
      input.kind === "leaf"
        ? input.source
        : { kind: "stream-edges", inputs: input.inputs.map((links) => links.map(connect)) };
    const operators = steps.map(({ operator }): StreamVertex["operators"][number] => {
      if (operator.kind !== "hash-join") return operator;
      const { buildVertex: from, ...join } = operator;
      return { ...join, buildEdge: this.connect({ from, distribution: { kind: "broadcast" } }, id, "blocking") };
    });
    const names = [...(input.kind === "leaf" ? [input.name] : []), ...operators.map(streamOperatorName)];
    const name = names.join(" -> ") || (sink ? "Sink" : "Merge");
    const shape = { id, name, parallelism, maxParallelism, slotSharingGroup, inputColumns, outputColumns };
    this.vertices.push({ streaming: true, ...shape, input: source, operators, sink });
    this.modes.set(id, [inputMode, ...steps.map(({ mode }) => mode)]);
    return id;
  }

  /** Adds the vertices of a batch, and gives the one that has its result. */
  addBatch(graph: JobGraph): number {
    const { vertices, edges } = renumberAfter(this, graph);
    this.vertices.push(...vertices.map((vertex) => ({ ...vertex, sink: null })));
    this.edges.push(...edges);
    return vertices.find(({ sink }) => sink !== null)!.id;
  }

  private connect(link: Link, to: number, exchange: JobEdge["exchange"]): number {
    const id = this.edges.length;
    const types = this.vertices[link.from].outputColumns.map(({ type }) => type);
    this.edges.push({ id, ...link, to, exchange, types });
    return id;
  }
}
