import { assert } from "../common/assert.js";
import type { ConnectorTable, TableSource } from "../connectors/connector.js";
import type { QueryContext } from "../functions/definition.js";
import type { Settings } from "../options/option.js";
import { PIPELINE_NAME } from "../options/planner-options.js";
import { keepingShuffles, withAdaptiveStages } from "./adaptive-stages.js";
import { buildJobGraph } from "./build-job-graph.js";
import type { PlannerContext } from "./context.js";
import { CostModel } from "./estimates/cost-model.js";
import { createEstimator } from "./estimates/estimator.js";
import { JOB_GRAPH_VERSION, type JobGraph, type VertexSink } from "./job-graph.js";
import { optimise } from "./optimise.js";
import { lowerPlan } from "./physical/lower.js";
import { createSizing } from "./physical/sizing.js";
import type { Plan, Query } from "./plan.js";
import { withBlocks } from "./query-blocks.js";
import { tableKey } from "./tables.js";

export interface PlanRequest {
  /** For a table sink, `output` must be the table's columns, in its order and types. */
  readonly query: Query;
  /** One for each of `tablesOf(query)`. */
  readonly sources: ReadonlyMap<ConnectorTable, TableSource>;
  readonly sink: VertexSink;
  /** The WITH clause of the table that is written, for `sink.parallelism` and `sink.slot-sharing-group`. */
  readonly sinkOptions?: Settings;
  /** The sink's `keyColumns`. */
  readonly sinkKey?: readonly number[];
  /** The job's name unless `pipeline.name` is set. */
  readonly name?: string;
  readonly settings: Settings;
  readonly context: QueryContext;
  /** How many tasks can run at once. */
  readonly cores: number;
  readonly warn: (message: string) => void;
}

export interface PlannedJob {
  readonly graph: JobGraph;
  /** What the scans need that JSON cannot carry. */
  readonly handles: Readonly<Record<string, unknown>>;
  readonly logical: Plan;
  readonly optimised: Plan;
  /** The estimate for a node of the optimised plan. */
  readonly rowsOf: (plan: Plan) => number;
}

export function planJob(request: PlanRequest): PlannedJob {
  const { query, settings, context, cores } = request;
  const sources = new Map([...request.sources].map(([table, source]) => [tableKey(table), source]));
  const sourceOf = (table: ConnectorTable): TableSource => {
    const source = sources.get(tableKey(table));
    assert(source !== undefined, `table ${table.name} was opened`);
    return source;
  };
  const estimate = createEstimator((table) => sourceOf(table).statistics);
  let nextColumnId = query.nextColumnId;
  const planner: PlannerContext = {
    settings,
    functions: { ...context, warn: request.warn },
    estimate,
    costs: new CostModel(estimate, settings, cores),
    newColumn: ({ name, type }) => ({ kind: "column", id: nextColumnId++, name, type }),
  };

  const optimised = optimise(withBlocks(query), planner);
  const handles: Record<string, unknown> = {};
  const lowering = { ...planner, sizing: keepingShuffles(createSizing(settings, cores), settings), sourceOf, handles };
  const key = (request.sinkKey ?? []).map((index) => query.output[index]);
  const last = lowerPlan(optimised, query.output, { options: request.sinkOptions ?? {}, key }, lowering);
  const graph: JobGraph = {
    version: JOB_GRAPH_VERSION,
    name: PIPELINE_NAME.read(settings) ?? request.name ?? "query",
    context: { timeZone: context.timeZone, startMs: context.startMs },
    settings,
    ...withAdaptiveStages(buildJobGraph(last, request.sink, settings), settings, cores),
  };
  return { graph, handles, logical: query.plan, optimised, rowsOf: (plan) => estimate(plan).rows };
}
