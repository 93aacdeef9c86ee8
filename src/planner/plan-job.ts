import { SqlError } from "../common/errors.js";
import type { ConnectorTable, TableSource } from "../connectors/connector.js";
import type { QueryContext } from "../functions/definition.js";
import type { Settings } from "../options/option.js";
import type { BoundQuery } from "../sql/logical-plan.js";
import type { JobGraph, VertexSink } from "./job-graph.js";

export interface PlanRequest {
  /** For a table sink, `output` must be the table's columns, in its order and types. */
  readonly query: BoundQuery;
  /** One for each of `tablesOf(query)`. */
  readonly sources: ReadonlyMap<ConnectorTable, TableSource>;
  readonly sink: VertexSink;
  /** The WITH clause of the table that is written, for `sink.parallelism`. */
  readonly sinkOptions?: Settings;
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
}

/** The distinct tables that the query reads. */
export function tablesOf(query: BoundQuery): ConnectorTable[] {
  throw new SqlError(`Planning a ${query.plan.kind} is not supported yet.`);
}

export function planJob(request: PlanRequest): PlannedJob {
  throw new SqlError(`Planning a ${request.query.plan.kind} is not supported yet.`);
}
