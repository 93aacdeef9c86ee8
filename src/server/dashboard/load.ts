import { toThousandths } from "../../common/numbers.js";
import type { TaskView } from "../jobs/job-view.js";
import type { Load } from "./model.js";

/** Beyond this a watermark is no time of day, but says that the input has ended. */
const LAST_DATE_MS = 8.64e15;

/** Shares are of the last few seconds if `isLive`, and otherwise of the whole attempt. */
export function loadOf({ activity, attempt }: Pick<TaskView, "activity"> & Partial<TaskView>, isLive: boolean): Load {
  const { busyMs = 0, backPressuredMs = 0, idleMs, watermark = null } = activity;
  const ranMs = attempt?.endMs === undefined ? 0 : attempt.endMs - attempt.startMs;
  const ageMs = idleMs === undefined ? ranMs : busyMs + backPressuredMs + idleMs;
  const share = (perSecond: number | undefined, totalMs: number | undefined): number | null => {
    if (isLive && perSecond !== undefined) return toThousandths(perSecond / 1000);
    return totalMs === undefined || ageMs === 0 ? null : toThousandths(Math.min(1, totalMs / ageMs));
  };
  const rate = (perSecond: number | undefined): number | null =>
    isLive && perSecond !== undefined ? toThousandths(perSecond) : null;
  return {
    busy: share(activity.busyMsPerSecond, activity.busyMs),
    backPressured: share(activity.backPressuredMsPerSecond, activity.backPressuredMs),
    recordsIn: activity.recordsIn ?? null,
    recordsOut: activity.recordsOut ?? null,
    inPerSecond: rate(activity.recordsInPerSecond),
    outPerSecond: rate(activity.recordsOutPerSecond),
    lag: activity.lag ?? null,
    watermark: watermark !== null && Math.abs(watermark) < LAST_DATE_MS ? watermark : null,
  };
}

/** Counts and rates add up. The shares are the highest, and the watermark the lowest. */
export function combined(loads: readonly Load[]): Load {
  const fold = (figure: keyof Load, step = (a: number, b: number): number => a + b): number | null => {
    const known = loads.flatMap((load) => load[figure] ?? []);
    return known.length === 0 ? null : known.reduce((a, b) => step(a, b));
  };
  return {
    busy: fold("busy", Math.max),
    backPressured: fold("backPressured", Math.max),
    recordsIn: fold("recordsIn"),
    recordsOut: fold("recordsOut"),
    inPerSecond: fold("inPerSecond"),
    outPerSecond: fold("outPerSecond"),
    lag: fold("lag"),
    watermark: fold("watermark", Math.min),
  };
}
