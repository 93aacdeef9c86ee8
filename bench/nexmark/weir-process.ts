// Measures one query in a process of its own. Planning, starting threads and compiling all count.
import { digestOf, type Measurement, runToSink, type Workload } from "./run-query.js";

const workload = JSON.parse(process.argv[2]) as Workload;
await runToSink(workload);
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
const usage = { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakBytes: 1024 * maxRSS };
const measurement: Measurement = { ...usage, digest: await digestOf(workload) };
process.send!(measurement, () => process.disconnect());
