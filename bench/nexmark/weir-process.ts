// Measures one query in a process of its own, all of which counts: planning and compiling too.
import { digestOf, type Measurement, withSink, type Workload } from "./run-query.js";

const workload = JSON.parse(process.argv[2]) as Workload;
const usage = await withSink(workload, async (run) => {
  // The run that warms up gives the peak, as the next would add to its garbage.
  await run();
  const peakBytes = 1024 * process.resourceUsage().maxRSS;
  const before = process.cpuUsage();
  await run();
  const { user, system } = process.cpuUsage(before);
  return { cpuSeconds: (user + system) / 1e6, peakBytes };
});
const measurement: Measurement = { ...usage, digest: await digestOf(workload) };
process.send!(measurement, () => process.disconnect());
