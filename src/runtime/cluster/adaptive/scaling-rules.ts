import type { Settings } from "../../../options/option.js";
import {
  adaptiveScheduler,
  DEFAULT_SLOT_WAIT_MS,
  schedulerOf,
  slotRequestTimeout,
} from "../../../options/scaling-options.js";
import type { ScalingRules } from "./adaptive-scheduler.js";

/** `canGrow` is for a cluster that task managers may join. */
export function timingOf(settings: Settings, canGrow: boolean): Omit<ScalingRules, "canRescale"> {
  const isReactive = schedulerOf(settings) === "reactive";
  const unlessSetMs = canGrow && !isReactive ? DEFAULT_SLOT_WAIT_MS : Infinity;
  return {
    waitTimeoutMs: adaptiveScheduler.waitTimeout.read(settings) ?? slotRequestTimeout.read(settings) ?? unlessSetMs,
    // Embedded, no more slots will come.
    submissionStabilizationMs:
      adaptiveScheduler.submissionStabilization.read(settings) ?? (isReactive || !canGrow ? 0 : 1000),
    executingStabilizationMs: adaptiveScheduler.executingStabilization.read(settings),
    cooldownMs: adaptiveScheduler.cooldown.read(settings),
  };
}
