import { fork } from "node:child_process";
import { once } from "node:events";
import { missingTool } from "../../scripts/flink/install.js";
import { LocalFlink } from "../../scripts/flink/local-flink.js";
import { jvmUsage, MEASURED_JVM_FLAGS } from "../flink-usage.js";
import { digestOf, type Measurement, withSink, type Workload } from "./run-query.js";

const FLINK_OPTIONS = { "state.backend.type": "hashmap", "pipeline.object-reuse": "true" };

const MINI_BATCH = {
  "table.exec.mini-batch.enabled": "true",
  "table.exec.mini-batch.allow-latency": "2 s",
  "table.exec.mini-batch.size": "50000",
};

export async function measureWeir(workload: Workload): Promise<Measurement> {
  const child = fork(new URL("nexmark-process.js", import.meta.url), [JSON.stringify(workload)]);
  let measurement: Measurement | undefined;
  child.on("message", (message: Measurement) => (measurement = message));
  await once(child, "close");
  if (measurement === undefined) throw new Error(`Weir failed on ${workload.query.name}.`);
  return measurement;
}

export function startFlink(slots: number): Promise<LocalFlink> {
  const missing = process.platform === "linux" ? missingTool() : "Linux";
  if (missing !== undefined) throw new Error(`Measuring Flink needs ${missing}.`);
  // The heap grows as the collector sees fit, so that peak memory is not just a size that we chose.
  return LocalFlink.start({ slots, heapMb: 6144, jvmFlags: [...MEASURED_JVM_FLAGS, "-XX:+UseG1GC", "-Xms256m"] });
}

/** Only the task manager is counted. The run that gives the digest warms it up. */
export async function measureFlink(flink: LocalFlink, workload: Workload): Promise<Measurement> {
  const configured = (miniBatch: boolean): Workload => ({
    ...workload,
    target: flink.target,
    options: { ...FLINK_OPTIONS, ...(miniBatch && MINI_BATCH), ...workload.options },
  });
  // Without mini-batches, the digest would be sent again for every row.
  const digest = await digestOf(configured(true));
  const timed = configured(workload.query.miniBatch ?? false);
  return { digest, ...(await withSink(timed, (run) => jvmUsage(flink.taskManagerPid, run))) };
}
