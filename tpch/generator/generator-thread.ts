import { parentPort, workerData } from "node:worker_threads";
import { SCHEMA } from "../schema.js";
import { generateRange, type Range } from "./range.js";
import { encodeTbl } from "./tbl.js";

export interface GeneratorSetup {
  readonly textPool: Uint8Array;
}

const port = parentPort!;
const { textPool } = workerData as GeneratorSetup;

port.on("message", (range: Range) => {
  const bytes = encodeTbl(generateRange(range, textPool), SCHEMA[range.table]);
  port.postMessage(bytes, [bytes.buffer as ArrayBuffer]);
});
