import { assert } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import type { ConnectorTable, TableSource } from "../../connectors/connector.js";
import type { StreamSink, StreamSource } from "../../connectors/stream-connector.js";
import { NULL } from "../../data/types.js";
import type { ColumnId, ColumnRef } from "../../expr/expr.js";
import { columnsIn } from "../../expr/walk.js";
import { autoParallelism } from "../../options/adaptive-batch-options.js";
import { DEFAULT_PARALLELISM, OPERATOR_CHAINING, STATE_TTL } from "../../options/planner-options.js";
import { maxParallelism } from "../../options/runtime-options.js";
import { outputsOf, perNode } from "../columns.js";
import { CostModel } from "../estimates/cost-model.js";
import { JOB_GRAPH_VERSION, type StreamJobGraph } from "../job-graph.js";
import type { Plan, Query } from "../plan.js";
import { planJob, type PlanRequest } from "../plan-job.js";
import { tableName } from "../print/names.js";
import { blockOf, NO_BLOCK, type QueryBlock, withBlocks } from "../query-blocks.js";
import { exprsOf } from "../tree.js";
import { explainStream } from "./explain-stream.js";
import { place, share } from "./exchanges.js";
import { GraphBuilder } from "./graph-builder.js";
import { Identities } from "./identities.js";
import { isElastic } from "./is-elastic.js";
import { lowerNode } from "./lower.js";
import { returnToClient, writeToTable } from "./lower-sink.js";
import type { Flow, JobLowering, Lowering } from "./lowering.js";
import { optimiseStream } from "./optimise-stream.js";
import { Sources } from "./sources.js";
import { streamedNodesOf, streamJobName } from "./tables.js";

export interface StreamRequest extends Pick<PlanRequest, "settings" | "context" | "cores" | "warn"> {
  /** One query for the client, or the INSERTs of one statement. A table's `index` in the graph is its position here. */
  readonly outputs: readonly StreamOutput[];
  /** One for each table that `streamTablesOf` lists as `streamed`. */
  readonly sources: ReadonlyMap<ConnectorTable, StreamSource>;
  /** One for each that it lists as `lookedUp`. */
  readonly lookups: ReadonlyMap<ConnectorTable, TableSource>;
}

export interface StreamOutput {
  readonly query: Query;
  readonly sink:
    { readonly kind: "client" } | { readonly kind: "table"; readonly table: ConnectorTable; readonly sink: StreamSink };
}

export interface PlannedStream {
  readonly graph: StreamJobGraph;
  readonly handles: Readonly<Record<string, unknown>>;
  /** Whether the client's batches end with a column of row kinds. They then retract. */
  readonly updating: boolean;
  explain(): string;
}

export function planStreamJob(request: StreamRequest): PlannedStream {
  const { outputs, settings, context } = request;
  const job = startJob(request);
  const plans = outputs.map(({ query }) => ({
    logical: query.plan,
    optimised: optimiseStream(withBlocks(query), job),
  }));
  const nodes = streamedNodesOf(plans.map(({ optimised }) => optimised));
  const sources = new Sources(
    nodes.filter((node) => node.kind === "scan"),
    request.sources,
    job,
  );
  const names = outputs.map(({ sink }) => (sink.kind === "client" ? "query" : tableName(sink.table)));

  let updating = false;
  outputs.forEach(({ query, sink }, index) => {
    const { optimised } = plans[index];
    const lowering = createLowering(optimised, { ...job, uidPrefix: `${names[index]}/` }, sources, request);
    const flow = lowering.lower(optimised);
    if (sink.kind === "table") return writeToTable(flow, { ...sink, index, columns: query.output }, lowering);
    updating = flow.updates !== null;
    returnToClient(flow, query.output, lowering);
  });

  const graph: StreamJobGraph = {
    version: JOB_GRAPH_VERSION,
    name: streamJobName(names, settings),
    context: { timeZone: context.timeZone, startMs: context.startMs },
    settings,
    keyGroups: job.keyGroups,
    vertices: job.graph.vertices,
    edges: job.graph.edges,
  };
  return { graph, handles: sources.handles, updating, explain: () => explainStream(plans, graph, job.graph.modes) };
}

function startJob({ outputs, sources, settings, context, cores, warn }: StreamRequest): JobLowering {
  const keyGroups = maxParallelism.read(settings);
  const chosen = DEFAULT_PARALLELISM.read(settings);
  if (chosen !== undefined && chosen > keyGroups) {
    throw new SqlError(
      `'${DEFAULT_PARALLELISM.key}' is ${chosen}, more than '${maxParallelism.key}', which is ${keyGroups}.`,
    );
  }
  const estimate = (): never => {
    assert(false, "a stream's plan needs no statistics");
  };
  let nextColumnId = Math.max(...outputs.map(({ query }) => query.nextColumnId));
  return {
    settings,
    functions: { ...context, warn, isStream: true },
    estimate,
    costs: new CostModel(estimate, settings, cores),
    newColumn: ({ name, type }) => ({ kind: "column", id: nextColumnId++, name, type }),
    graph: new GraphBuilder(),
    identities: new Identities(),
    parallelism: chosen ?? Math.min(cores, keyGroups),
    placement: {},
    isElastic: isElastic(settings),
    keyGroups,
    chains: OPERATOR_CHAINING.read(settings),
    bounded: [...sources.values()].every(({ bounded }) => bounded),
    ttlMs: STATE_TTL.read(settings),
    uidPrefix: "",
  };
}

function createLowering(root: Plan, job: JobLowering, sources: Sources, request: StreamRequest): Lowering {
  const readerOf = perNode((source) => share(lowering.lower(source), lowering));
  const lowerUnder =
    (above: QueryBlock) =>
    (plan: Plan): Flow => {
      if (plan.kind === "shared") return readerOf(plan.source)(plan.columns);
      const block = blockOf(plan, above);
      const within = { ...lowering, placement: block.placement, lower: lowerUnder(block) };
      const flow = lowerNode(plan, within);
      // A block that computes nothing, such as one that only picks columns, still ends where its hints say.
      return block === above ? flow : place(flow, within);
    };
  const lowering: Lowering = {
    ...job,
    lower: lowerUnder(NO_BLOCK),
    scan: (scan, filters) => sources.scan(scan, filters),
    lowerBatch: (plan, output) => {
      const query = { plan, output, nextColumnId: job.newColumn({ name: "", type: NULL }).id };
      // A stream counts its slots before it starts.
      const settings = { ...request.settings, [autoParallelism.enabled.key]: "false" };
      const { graph, handles } = planJob({
        ...request,
        settings,
        query,
        sources: request.lookups,
        sink: { kind: "client" },
      });
      Object.assign(sources.handles, handles);
      return job.graph.addBatch(graph);
    },
    isReadBeyond: readsOf(root),
  };
  return lowering;
}

function readsOf(root: Plan): Lowering["isReadBeyond"] {
  const counts = new Map<ColumnId, number>();
  const readBy = (node: Plan): ColumnRef[] =>
    columnsIn(node.kind === "shared" ? outputsOf(node.source) : exprsOf(node));
  for (const { id } of [...outputsOf(root), ...streamedNodesOf([root]).flatMap(readBy)]) {
    counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  return ({ id }, reader) => (counts.get(id) ?? 0) > Number(readBy(reader).some((column) => column.id === id));
}
