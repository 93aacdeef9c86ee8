import { SqlError } from "../../common/errors.js";
import { timeZoneNamed, toLocal } from "../../data/time/zones.js";
import { autoscaler } from "../../options/autoscaler-options.js";
import type { Settings } from "../../options/option.js";
import type { RescalingPolicy } from "./policy.js";

const WEEK_SECONDS = 7 * 86_400;
/** 1970 began on a Thursday. */
const MONDAY_TO_EPOCH_SECONDS = 3 * 86_400;

/** Gives every vertex the parallelism of the latest entry that has come, by the session's time zone. */
export function schedulePolicy(settings: Settings, timeZone: string): RescalingPolicy {
  const entries = autoscaler.schedule.read(settings);
  if (entries === undefined) {
    throw new SqlError(`The schedule policy needs '${autoscaler.schedule.key}', such as '08:00 = 8; 20:00 = 2'.`);
  }
  const zone = timeZoneNamed(timeZone);
  return {
    decide({ nowMs, vertices }) {
      const second = (toLocal(nowMs, zone) / 1000 + MONDAY_TO_EPOCH_SECONDS) % WEEK_SECONDS;
      const { parallelism, text } = entries.findLast(({ secondOfWeek }) => secondOfWeek <= second) ?? entries.at(-1)!;
      const targets = Object.fromEntries(vertices.map(({ id }) => [id, parallelism]));
      return { targets, reason: `The schedule says '${text}'.` };
    },
  };
}
