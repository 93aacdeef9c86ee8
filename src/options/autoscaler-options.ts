import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { SqlError } from "../common/errors.js";
import { autoParallelism } from "./adaptive-batch-options.js";
import { aboveZero, durationMs, flag, integer, real, text } from "./kinds.js";
import { option, type Option, type Settings, unsetOption } from "./option.js";
import { schedule } from "./schedule-kind.js";

export const autoscaler = {
  enabled: option(
    "job.autoscaler.enabled",
    flag,
    "false",
    "Whether a policy chooses a stream's parallelism as it runs.",
  ),
  applies: option("job.autoscaler.scaling.enabled", flag, "true", "If false, decisions are recorded but not applied."),
  policy: option(
    "job.autoscaler.policy",
    text,
    "utilization",
    "`utilization`, `schedule`, or the path of a JavaScript module whose default export is a `RescalingPolicy`.",
  ),
  timeout: option(
    "job.autoscaler.policy.timeout",
    aboveZero(durationMs),
    "5 s",
    "How long a policy may take to answer.",
  ),
  interval: option("job.autoscaler.interval", aboveZero(durationMs), "1 s", "How often the policy is asked."),
  window: option(
    "job.autoscaler.metrics.window",
    aboveZero(durationMs),
    "10 s",
    "The time over which load is measured.",
  ),
  stabilization: option(
    "job.autoscaler.stabilization.interval",
    durationMs,
    "3 s",
    "How long tasks run after a start, restart or rescale before their load is measured.",
  ),
  minParallelism: option("job.autoscaler.vertex.min-parallelism", integer(1, 32768), "1", "The lowest target."),
  maxParallelism: option("job.autoscaler.vertex.max-parallelism", integer(1, 32768), "200", "The highest target."),
  schedule: unsetOption(
    "job.autoscaler.schedule",
    schedule,
    "For the `schedule` policy: from when on each parallelism holds, as in `Mon-Fri 08:00 = 8; 20:00 = 2`.",
  ),
};

export const utilization = {
  target: option("job.autoscaler.utilization.target", real(0.01, 1), "0.7", "The busy share that a rescale aims for."),
  min: unsetOption(
    "job.autoscaler.utilization.min",
    real(0, 1),
    "A vertex that is less busy is scaled down. By default 0.3 below the target.",
  ),
  max: unsetOption(
    "job.autoscaler.utilization.max",
    real(0.01, 1),
    "A vertex that is busier is scaled up. By default 0.2 above the target.",
  ),
  catchUp: option(
    "job.autoscaler.catch-up.duration",
    durationMs,
    "60 s",
    "The time in which a backlog should be worked off. 0 plans no capacity for it.",
  ),
  restartTime: option(
    "job.autoscaler.restart.time",
    durationMs,
    "1 s",
    "How long a rescale is expected to pause the job.",
  ),
  lagThreshold: option(
    "job.autoscaler.backlog-processing.lag-threshold",
    durationMs,
    "10 s",
    "A source that is further behind is working off a backlog, and nothing is scaled down meanwhile.",
  ),
  scaleDownInterval: option(
    "job.autoscaler.scale-down.interval",
    durationMs,
    "30 s",
    "How long a vertex must have had too many tasks before it loses any.",
  ),
  scaleDownFactor: option(
    "job.autoscaler.scale-down.max-factor",
    real(0, 1),
    "0.6",
    "The largest share of its tasks that a vertex loses at once.",
  ),
  scaleUpFactor: option(
    "job.autoscaler.scale-up.max-factor",
    real(0),
    "100000",
    "The most tasks that a vertex gains at once, as a multiple of those that it has.",
  ),
};

export const AUTOSCALER_OPTIONS: readonly Option<unknown>[] = [
  ...Object.values(autoscaler),
  ...Object.values(utilization),
  ...Object.values(autoParallelism),
];

/** `client` stands for an object that was given to the API. */
export function namesModule(policy: string): boolean {
  return !["utilization", "schedule", "client"].includes(policy);
}

/** Makes the path of a policy's module absolute. */
export function withPolicyPath(settings: Settings, directory: string): Settings {
  const policy = autoscaler.policy.read(settings);
  if (!autoscaler.enabled.read(settings) || !namesModule(policy)) return settings;
  const path = resolve(directory, policy);
  if (existsSync(path)) return { ...settings, [autoscaler.policy.key]: path };
  throw new SqlError(
    `Option '${autoscaler.policy.key}' cannot be '${policy}': expected utilization, schedule or the path of a ` +
      `JavaScript module, and there is no file ${path}.`,
  );
}
