import type { Settings } from "../../options/option.js";
import { schedulerOf } from "../../options/scaling-options.js";

/** Whether the job's parallelism may change while it runs. */
export function isElastic(settings: Settings): boolean {
  return schedulerOf(settings) !== "default";
}
