import { durationMs, integer, oneOf, real, text } from "./kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "./option.js";

export const failoverStrategy = option(
  "jobmanager.execution.failover-strategy",
  oneOf("region", "full"),
  "region",
  "What a failure restarts: the regions that it affects, or the whole job.",
);

export type RestartStrategyName = "none" | "fixed-delay" | "failure-rate" | "exponential-delay";

const RESTART_STRATEGY_SPELLINGS = new Map<string, RestartStrategyName>([
  ["none", "none"],
  ["off", "none"],
  ["disable", "none"],
  ["fixed-delay", "fixed-delay"],
  ["fixeddelay", "fixed-delay"],
  ["failure-rate", "failure-rate"],
  ["failurerate", "failure-rate"],
  ["exponential-delay", "exponential-delay"],
  ["exponentialdelay", "exponential-delay"],
]);

const restartStrategyName: OptionKind<RestartStrategyName> = {
  expected: "one of none, fixed-delay, failure-rate, exponential-delay",
  parse: (value) => RESTART_STRATEGY_SPELLINGS.get(value.trim().toLowerCase()),
};

export const restartStrategy = unsetOption(
  "restart-strategy.type",
  restartStrategyName,
  "Whether and when a failure is retried. Unless set, at once, until one task has failed four times.",
);

export const legacyRestartStrategy = unsetOption(
  "restart-strategy",
  restartStrategyName,
  "The older name of `restart-strategy.type`.",
);

export const fixedDelay = {
  attempts: option("restart-strategy.fixed-delay.attempts", integer(0), "1", "How many restarts a job may have."),
  delay: option("restart-strategy.fixed-delay.delay", durationMs, "1 s", "The wait before each restart."),
};

export const failureRate = {
  maxFailures: option(
    "restart-strategy.failure-rate.max-failures-per-interval",
    integer(1),
    "1",
    "How many failures may fall within one interval.",
  ),
  interval: option(
    "restart-strategy.failure-rate.failure-rate-interval",
    durationMs,
    "1 min",
    "The interval in which failures are counted.",
  ),
  delay: option("restart-strategy.failure-rate.delay", durationMs, "1 s", "The wait before each restart."),
};

export const exponentialDelay = {
  initialBackoff: option("restart-strategy.exponential-delay.initial-backoff", durationMs, "1 s", "The first wait."),
  multiplier: option(
    "restart-strategy.exponential-delay.backoff-multiplier",
    real(1),
    "1.5",
    "How much longer each wait is than the one before.",
  ),
  maxBackoff: option("restart-strategy.exponential-delay.max-backoff", durationMs, "1 min", "The longest wait."),
  jitterFactor: option(
    "restart-strategy.exponential-delay.jitter-factor",
    real(0, 1),
    "0.1",
    "The share of a wait that is added or taken away at random.",
  ),
  resetThreshold: option(
    "restart-strategy.exponential-delay.reset-backoff-threshold",
    durationMs,
    "1 h",
    "After this long without a failure, waits and attempts start over.",
  ),
  attempts: unsetOption(
    "restart-strategy.exponential-delay.attempts-before-reset-backoff",
    integer(1),
    "How many restarts may follow each other without such a reset. Unless set, any number.",
  ),
};

export const cancellationTimeout = option(
  "task.cancellation.timeout",
  durationMs,
  "1 s",
  "How long a cancelled task has to stop before its thread is terminated. 0 waits for ever.",
);

export const temporaryDirectories = unsetOption(
  "io.tmp.dirs",
  text,
  "Where blocking results are kept. Jobs take turns among several, separated by commas. Unless set, the system's.",
);

export type ChaosKind = "task" | "slot" | "result";

const chaosKind = oneOf<ChaosKind>("task", "slot", "result");

const chaosKindList: OptionKind<readonly ChaosKind[]> = {
  expected: "task, slot or result, or several of them separated by commas",
  parse(value) {
    const kinds = value.split(/[,;]/).map((word) => chaosKind.parse(word));
    return kinds.every((kind) => kind !== undefined) ? kinds : undefined;
  },
};

export const chaos = {
  meanTimeBetweenFailures: unsetOption(
    "chaos.mean-time-between-failures",
    durationMs,
    "Rehearses failures at exponentially distributed times with this mean. Unless set, or at 0, there are none.",
  ),
  kinds: option(
    "chaos.kind",
    chaosKindList,
    "task",
    "`task` throws in a running task, `slot` kills a thread, `result` deletes a persisted result. May be a list.",
  ),
  seed: unsetOption(
    "chaos.seed",
    integer(Number.MIN_SAFE_INTEGER),
    "Fixes the random numbers behind the times and the victims.",
  ),
};

export const runtimeOptions: readonly Option<unknown>[] = [
  failoverStrategy,
  restartStrategy,
  legacyRestartStrategy,
  ...Object.values(fixedDelay),
  ...Object.values(failureRate),
  ...Object.values(exponentialDelay),
  cancellationTimeout,
  temporaryDirectories,
  ...Object.values(chaos),
];
