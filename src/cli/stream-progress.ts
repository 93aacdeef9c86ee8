import type { StreamProgress } from "../runtime/cluster/report.js";
import { counted } from "./terminal.js";

/** One line on how a stream is getting on. */
export function describeProgress(progress: StreamProgress): string {
  const { recordsIn, recordsOut, watermark, lag, lateRows, completedCheckpoints } = progress;
  const number = (count: number): string => count.toLocaleString("en-US");
  const time = new Date(watermark ?? NaN);
  return [
    `${number(recordsIn)} in, ${number(recordsOut)} out`,
    !Number.isNaN(time.getTime()) && `watermark ${time.toISOString().replace("T", " ").slice(0, -".000Z".length)}`,
    lag !== null && `lag ${number(lag)}`,
    lateRows > 0 && `${number(lateRows)} late`,
    completedCheckpoints > 0 && counted(completedCheckpoints, "checkpoint"),
  ]
    .filter((part) => part !== false)
    .join(", ");
}
