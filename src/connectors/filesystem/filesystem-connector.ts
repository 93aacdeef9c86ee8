import { existsSync } from "node:fs";
import { DataError } from "../../common/errors.js";
import type { Connector } from "../connector.js";
import { loadFormat } from "../formats/formats.js";
import type { StreamConnector } from "../stream-connector.js";
import { FILE_OPTIONS, FORMAT, MONITOR_INTERVAL, requiredOption } from "./file-options.js";
import { readSplits, type ScanSpec } from "./file-reader.js";
import { fileSink } from "./file-sink.js";
import { fileSource } from "./file-source.js";
import { fileTableOf } from "./file-table.js";
import { FileWriter, type SinkSpec } from "./file-writer.js";
import type { FileSplit } from "./splits.js";
import type { StreamScanSpec } from "./stream-reader.js";
import type { StreamSinkSpec } from "./stream-sink.js";

export const connector: Connector & StreamConnector = {
  options: async (table) => [...FILE_OPTIONS, ...(await loadFormat(requiredOption(table, FORMAT))).options],
  source: fileSource,
  sink: fileSink,
  read: (spec, splits, context) => readSplits(spec as unknown as ScanSpec, splits as unknown as FileSplit[], context),
  async write(json, context) {
    const spec = json as unknown as SinkSpec;
    if (!existsSync(spec.staging)) {
      throw new DataError(
        `Cannot write table ${spec.table.name}: there is no ${spec.staging}. ` +
          "On a cluster, the table must be at the same path for the job manager and every task manager.",
      );
    }
    return new FileWriter(spec, await fileTableOf(spec.table), context);
  },
  async streamNeed(table) {
    const format = requiredOption(table, FORMAT);
    if ((await loadFormat(format)).changelog) return { reason: `its format, ${format}, holds updates` };
    if (MONITOR_INTERVAL.read(table.options) === undefined) return undefined;
    return { reason: "it waits for new files", remedy: `remove '${MONITOR_INTERVAL.key}'` };
  },
  streamSource: async (table, context) => (await import("./stream-source.js")).fileStreamSource(table, context),
  readStream: (spec, context) => ({
    events: (async function* () {
      yield* (await import("./stream-reader.js")).readFileStream(spec as unknown as StreamScanSpec, context);
    })(),
    awaits: (spec as unknown as StreamScanSpec).intervalMs === undefined ? undefined : "new files",
  }),
  streamSink: async (table, context) => (await import("./stream-sink.js")).fileStreamSink(table, context),
  writeStream: async (spec, { writer }) =>
    (await import("./rolling-writer.js")).rollingWriter(spec as unknown as StreamSinkSpec, writer),
};
