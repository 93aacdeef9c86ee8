import type { ColumnRef } from "../expr/expr.js";
import type { Settings } from "../options/option.js";
import { OPERATOR_CHAINING, SHUFFLE_MODE } from "../options/planner-options.js";
import type { AnyJobGraph, JobEdge, JobGraph, JobVertex, VertexInput, VertexSink } from "./job-graph.js";
import type { PhysicalOperator } from "./operators.js";
import type { Exchange, Stage, Step } from "./physical/stage.js";
import { operatorName } from "./print/print-operator.js";

/** Numbers the physical DAG's stages and exchanges, each stage after those that it reads. */
export function buildJobGraph(last: Stage, sink: VertexSink, settings: Settings): Pick<JobGraph, "vertices" | "edges"> {
  const builder = new GraphBuilder(settings);
  const sinkVertex = builder.add(last);
  const edges = blockFanOut(builder.edges);
  const groups = logicalRegions(builder.vertices.length, edges);
  const vertices = builder.vertices.map((vertex) => ({
    ...vertex,
    slotSharingGroup: vertex.slotSharingGroup ?? `group-${groups[vertex.id]}`,
    sink: vertex.id === sinkVertex ? sink : null,
  }));
  return { vertices, edges };
}

/** The vertices and edges of a graph, renumbered to follow those of `before`. */
export function renumberAfter(
  before: Pick<AnyJobGraph, "vertices" | "edges">,
  { vertices, edges }: JobGraph,
): Pick<JobGraph, "vertices" | "edges"> {
  const vertexId = (id: number): number => id + before.vertices.length;
  const edgeId = (id: number): number => id + before.edges.length;
  return {
    vertices: vertices.map(({ id, input, operators, adaptive, ...vertex }) => ({
      ...vertex,
      ...(adaptive && { adaptive: { ...adaptive, leader: vertexId(adaptive.leader) } }),
      id: vertexId(id),
      input: input.kind === "edges" ? { ...input, edges: input.edges.map(edgeId) } : input,
      operators: operators.map((each) =>
        each.kind === "hash-join" ? { ...each, buildEdge: edgeId(each.buildEdge) } : each,
      ),
    })),
    edges: edges.map((edge) => ({ ...edge, id: edgeId(edge.id), from: vertexId(edge.from), to: vertexId(edge.to) })),
  };
}

class GraphBuilder {
  readonly vertices: (Omit<JobVertex, "slotSharingGroup" | "sink"> & Pick<Stage, "slotSharingGroup">)[] = [];
  readonly edges: JobEdge[] = [];
  private readonly added = new Map<Stage, number>();
  private readonly chains: boolean;
  private readonly pipelines: boolean;

  constructor(settings: Settings) {
    this.chains = OPERATOR_CHAINING.read(settings);
    this.pipelines = SHUFFLE_MODE.read(settings) === "ALL_EXCHANGES_PIPELINED";
  }

  /** Gives the vertex that has the stage's output. */
  add(stage: Stage): number {
    const id = this.added.get(stage) ?? (this.chains ? this.addChain(stage) : this.addUnchained(stage));
    this.added.set(stage, id);
    return id;
  }

  private addChain({ input, steps, ...shape }: Stage, wouldChain: boolean = false): number {
    const received = input.kind === "exchanges" ? input.exchanges : [];
    const builds = steps.flatMap(({ operator }) => (operator.kind === "hash-join" ? [operator.build] : []));
    for (const { from } of [...builds, ...received]) this.add(from);

    const id = this.vertices.length;
    const connect = (exchange: Exchange): number => this.connect(exchange, id, this.pipelines || wouldChain);
    const source: VertexInput = input.kind === "leaf" ? input.source : { kind: "edges", edges: received.map(connect) };
    const operators = steps.map(({ operator }): PhysicalOperator => {
      if (operator.kind !== "hash-join") return operator;
      const { build, ...join } = operator;
      return { ...join, buildEdge: connect(build) };
    });
    const name =
      [...(input.kind === "leaf" ? [input.name] : []), ...operators.map(operatorName)].join(" -> ") || "Merge";
    this.vertices.push({ ...shape, id, name, input: source, operators });
    return id;
  }

  /** Makes a vertex of each operator, and of the source. */
  private addUnchained(stage: Stage): number {
    const groups: Step[][] = stage.steps.map((step) => [step]);
    if (stage.input.kind === "leaf" || groups.length === 0) groups.unshift([]);
    let { input, inputColumns } = stage;
    let id = -1;
    groups.forEach((steps, index) => {
      const outputColumns: readonly ColumnRef[] =
        index === groups.length - 1 ? stage.outputColumns : (steps.at(0)?.columns ?? inputColumns);
      const part = { ...stage, input, inputColumns, steps, outputColumns };
      id = this.addChain(part, index > 0);
      this.added.set(part, id);
      input = { kind: "exchanges", exchanges: [{ from: part, distribution: { kind: "forward" }, mustBlock: false }] };
      inputColumns = outputColumns;
    });
    return id;
  }

  private connect({ from, distribution, mustBlock }: Exchange, to: number, mayPipeline: boolean): number {
    const id = this.edges.length;
    const exchange = mayPipeline && !mustBlock ? "pipelined" : "blocking";
    const types = from.outputColumns.map(({ type }) => type);
    this.edges.push({ id, from: this.add(from), to, exchange, distribution, types });
    return id;
  }
}

/** A vertex with several consumers persists its output. Were it pipelined, one consumer could stall the others. */
function blockFanOut(edges: readonly JobEdge[]): JobEdge[] {
  const consumers = new Map<number, number>();
  for (const { from } of edges) consumers.set(from, (consumers.get(from) ?? 0) + 1);
  return edges.map((edge) => (consumers.get(edge.from) === 1 ? edge : { ...edge, exchange: "blocking" }));
}

/** Names each set of vertices that pipelined edges connect after its last vertex. */
function logicalRegions(vertexCount: number, edges: readonly JobEdge[]): number[] {
  const regions = Array.from({ length: vertexCount }, (_, id) => id);
  // Edges are in the order of their consumers, and a vertex has at most one pipelined output.
  for (const { from, to, exchange } of edges.toReversed()) if (exchange === "pipelined") regions[from] = regions[to];
  return regions;
}
