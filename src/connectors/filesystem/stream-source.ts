import { SqlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import type { ConnectorTable, PlanningContext } from "../connector.js";
import type { StreamSource } from "../stream-connector.js";
import { FORMAT, MONITOR_INTERVAL, PATH, requiredOption, resolvePath } from "./file-options.js";
import { prune } from "./file-source.js";
import { fileTableOf } from "./file-table.js";
import { listFiles } from "./list-files.js";
import type { StreamScanSpec } from "./stream-reader.js";

export async function fileStreamSource(table: ConnectorTable, context: PlanningContext): Promise<StreamSource> {
  const fileTable = await fileTableOf(table);
  const root = resolvePath(requiredOption(table, PATH), context.directory);
  const intervalMs = MONITOR_INTERVAL.read(table.options);
  if (intervalMs === 0) throw new SqlError(`Option '${MONITOR_INTERVAL.key}' must be above zero.`);
  const listed = listFiles(root, intervalMs !== undefined);
  const ordered = fileTable.format.changelog === true;
  return {
    bounded: intervalMs === undefined,
    changelog: ordered ? "retract" : "insert-only",
    identity: { path: root, format: requiredOption(table, FORMAT) },
    scan(request) {
      const files = intervalMs === undefined ? prune(listed, fileTable, request, context) : [];
      // Without filters, which let a format skip rows, a position means the same after the query has been edited.
      const spec: StreamScanSpec = { table, columns: request.columns, filters: [], root, files, intervalMs, ordered };
      // Watchers that list at different moments would make each other's files late, so by default there is one.
      const usefulReaders = ordered ? 1 : Math.max(1, files.length);
      return {
        connector: "filesystem",
        spec: spec as unknown as Json,
        usefulReaders,
        replayable: true,
        ...((ordered || intervalMs !== undefined) && { maxReaders: 1 }),
      };
    },
  };
}
