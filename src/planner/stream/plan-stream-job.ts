import { SqlError } from "../../common/errors.js";
import type { ConnectorTable, TableSource } from "../../connectors/connector.js";
import type { StreamSink, StreamSource } from "../../connectors/stream-connector.js";
import type { StreamJobGraph } from "../job-graph.js";
import type { Query } from "../plan.js";
import type { PlanRequest } from "../plan-job.js";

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
  throw new SqlError(`Cannot plan a stream of ${request.outputs.length} outputs yet.`);
}
