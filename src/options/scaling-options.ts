import { durationMs, oneOf } from "./kinds.js";
import { autoscaler } from "./autoscaler-options.js";
import { option, type Option, type OptionKind, type Settings, unsetOption } from "./option.js";

const durationOrForever: OptionKind<number> = {
  expected: `${durationMs.expected}, or -1 for no limit`,
  parse: (value) =>
    /^\s*-/.test(value) ? durationMs.parse(value.replace("-", "")) && Infinity : durationMs.parse(value),
};

const schedulerType = unsetOption(
  "jobmanager.scheduler",
  oneOf("default", "adaptive", "adaptivebatch"),
  "`adaptive` runs a stream on the slots that there are, up to its parallelism, and `default` waits for all of them. " +
    "Unless set, `adaptive` on a cluster or under the autoscaler.",
);

const schedulerMode = unsetOption(
  "scheduler-mode",
  oneOf("reactive"),
  "With `reactive`, a stream takes every slot that it can get, up to `pipeline.max-parallelism`.",
);

export type SchedulerKind = "default" | "adaptive" | "reactive";

/** Of a stream. A job manager's sessions start with `jobmanager.scheduler` set to `adaptive`. */
export function schedulerOf(settings: Settings): SchedulerKind {
  if (schedulerMode.read(settings) === "reactive") return "reactive";
  return schedulerType.read(settings) === "adaptive" || autoscaler.enabled.read(settings) ? "adaptive" : "default";
}

export const slotRequestTimeout = unsetOption(
  "slot.request.timeout",
  durationOrForever,
  "How long a job waits for slots that no other job is about to free. Unless set, 5 min on a cluster and no limit embedded.",
);

/** For the timeouts that are unset, on a cluster. */
export const DEFAULT_SLOT_WAIT_MS = 5 * 60_000;

export const adaptiveScheduler = {
  waitTimeout: unsetOption(
    "jobmanager.adaptive-scheduler.submission.resource-wait-timeout",
    durationOrForever,
    "How long a stream waits for the fewest slots that it can run on. Unless set, `slot.request.timeout`, " +
      "or no limit in reactive mode.",
  ),
  submissionStabilization: unsetOption(
    "jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout",
    durationMs,
    "How long a new stream that could run waits for the rest of its slots. Unless set, 1 s, or 0 in reactive mode.",
  ),
  cooldown: option(
    "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling",
    durationMs,
    "3 s",
    "The least time from a stream's start or rescale to its next rescale.",
  ),
  executingStabilization: option(
    "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout",
    durationMs,
    "3 s",
    "How long a running stream waits for further changes before it rescales to less than it wants.",
  ),
};

export const SCALING_OPTIONS: readonly Option<unknown>[] = [
  schedulerType,
  schedulerMode,
  slotRequestTimeout,
  ...Object.values(adaptiveScheduler),
];
