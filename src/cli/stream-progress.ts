import type { StreamProgress } from "../runtime/cluster/report.js";
import { counted, withCommas } from "../common/counted.js";

/** One line on how a stream is getting on. */
export function describeProgress(progress: StreamProgress): string {
  const { recordsIn, recordsOut, watermark, lag, lateRows, completedCheckpoints } = progress;
  const time = new Date(watermark ?? NaN);
  return [
    `${withCommas(recordsIn)} in, ${withCommas(recordsOut)} out`,
    !Number.isNaN(time.getTime()) && `watermark ${time.toISOString().replace("T", " ").slice(0, -".000Z".length)}`,
    lag !== null && `lag ${withCommas(lag)}`,
    lateRows > 0 && `${withCommas(lateRows)} late`,
    completedCheckpoints > 0 && counted(completedCheckpoints, "checkpoint"),
  ]
    .filter((part) => part !== false)
    .join(", ");
}
