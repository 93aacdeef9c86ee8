// Loaded into every thread of the soak's processes. Garbage would hide a small leak, so it collects before it looks.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { threadId } from "node:worker_threads";
import { collectGarbage } from "../../src/common/collect-garbage.js";
import { PROBE_FOLDER_VARIABLE, PROBE_MS } from "./usage.js";

const path = join(process.env[PROBE_FOLDER_VARIABLE]!, `${process.pid}-${threadId}`);

setInterval(() => {
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  writeFileSync(path, String(heapUsed + external));
}, PROBE_MS).unref();
