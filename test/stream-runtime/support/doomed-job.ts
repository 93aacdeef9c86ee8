// Runs a counting job in a process of its own, and prints what its sink is asked to do.
import { writeSync } from "node:fs";
import { CheckpointStore } from "../../../src/runtime/checkpoint/checkpoint-store.js";
import { EmbeddedCluster } from "../../../src/runtime/cluster/embedded-cluster.js";
import { CONTROL } from "./controls.js";
import { countingJob } from "./stream-graphs.js";

const { slotEntry, settings, rows, available } = JSON.parse(process.argv[2]);
const controls = new Int32Array(new SharedArrayBuffer(64)).fill(available, CONTROL.available);
const print = (call: string) => async (values) => void writeSync(1, `${JSON.stringify([call, values])}\n`);
const sinks = [{ commit: print("commit"), discard: print("discard") }] as never;
const checkpoints = await CheckpointStore.open("job", settings);
const cluster = new EmbeddedCluster({ slotEntry });
const job = await cluster.submitStream(countingJob(1, rows, settings), { handles: { controls }, sinks, checkpoints });
await job.result;
