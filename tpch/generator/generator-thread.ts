import { parentPort, workerData } from "node:worker_threads";
import { SCHEMA } from "../schema.js";
import { FILE_FORMATS, type FileFormat } from "./file-formats.js";
import { generateRange, type Range } from "./range.js";

export interface GeneratorSetup {
  readonly format: FileFormat;
  readonly textPool: Uint8Array;
}

const port = parentPort!;
const { format, textPool } = workerData as GeneratorSetup;

port.on("message", (range: Range) => {
  port.postMessage(FILE_FORMATS[format].encode(generateRange(range, textPool), SCHEMA[range.table]));
});
