import { durationMs, flag, integer, oneOf, real, text } from "./kinds.js";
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

export const functionIsolation = option(
  "task.function-isolation",
  oneOf("process", "thread"),
  "process",
  "Where a job that calls JavaScript functions runs: in a process of its own, or in threads like any other.",
);

export const cancellationTimeout = option(
  "task.cancellation.timeout",
  durationMs,
  "1 s",
  "How long a cancelled task has to stop before its thread is terminated. 0 waits for ever.",
);

export const stopSilenceTimeout = option(
  "task.stop.silence-timeout",
  durationMs,
  "30 s",
  "How long a stream that is stopping waits for a task whose thread does not respond, before it is cancelled. 0 waits for ever.",
);

export const temporaryDirectories = unsetOption(
  "io.tmp.dirs",
  text,
  "Where blocking results are kept. Jobs take turns among several, separated by commas. Unless set, the system's.",
);

export const maxParallelism = option(
  "pipeline.max-parallelism",
  integer(1, 32768),
  "128",
  "How many key groups a stream's state is split into. It caps the parallelism, and cannot change when a job resumes.",
);

export const autoWatermarkInterval = option(
  "pipeline.auto-watermark-interval",
  durationMs,
  "200 ms",
  "At 0, a watermark advances right after each row. At any other value, it advances after each batch of rows.",
);

export const checkpointing = {
  directory: unsetOption(
    "execution.checkpointing.dir",
    text,
    "Turns checkpoints on: a path, or a file:// or s3:// URL, in which each stream job has a folder of its name.",
  ),
  interval: option(
    "execution.checkpointing.interval",
    durationMs,
    "3 s",
    "The time from one checkpoint to the next. At 0, only the final one is taken.",
  ),
  minPause: option(
    "execution.checkpointing.min-pause",
    durationMs,
    "0 s",
    "The least time from the end of one checkpoint to the start of the next.",
  ),
  timeout: option(
    "execution.checkpointing.timeout",
    durationMs,
    "10 min",
    "A checkpoint that takes longer is given up, with a warning.",
  ),
  tolerableFailures: unsetOption(
    "execution.checkpointing.tolerable-failed-checkpoints",
    integer(0),
    "The job fails when more checkpoints than this fail in a row. Unless it is set, their number does not matter.",
  ),
  incremental: option(
    "execution.checkpointing.incremental",
    flag,
    "true",
    "A checkpoint writes only the keys that have changed, and shares the other files with those before it.",
  ),
  retained: option("execution.checkpointing.num-retained", integer(1), "1", "How many checkpoints are kept."),
  mode: option(
    "execution.checkpointing.mode",
    oneOf("EXACTLY_ONCE", "AT_LEAST_ONCE"),
    "EXACTLY_ONCE",
    "Barriers are aligned at either value, so state is always exact.",
  ),
  savepointDirectory: unsetOption(
    "execution.checkpointing.savepoint-dir",
    text,
    "Where a savepoint goes unless a folder is named for it.",
  ),
};

export const stateRecovery = {
  path: unsetOption(
    "execution.state-recovery.path",
    text,
    "A savepoint or checkpoint to start from. A job that has started from it resumes from its own checkpoints.",
  ),
  ignoreUnclaimedState: option(
    "execution.state-recovery.ignore-unclaimed-state",
    flag,
    "false",
    "Drops stored state that fits no operator of the job, instead of refusing to start.",
  ),
};

export type ChaosKind = "task" | "slot" | "result" | "process";

const chaosKind = oneOf<ChaosKind>("task", "slot", "result", "process");

const chaosKindList: OptionKind<readonly ChaosKind[]> = {
  expected: "task, slot, result or process, or several of them separated by commas",
  parse(value) {
    const kinds = value.split(/[,;]/).map((word) => chaosKind.parse(word));
    return kinds.every((kind) => kind !== undefined) ? kinds : undefined;
  },
};

export const CHECKPOINT_STEPS = ["triggered", "acknowledged", "stored", "committed"] as const;

export type CheckpointStep = (typeof CHECKPOINT_STEPS)[number];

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
    "`task` throws in a running task, `slot` kills a thread, `result` deletes a persisted result, " +
      "`process` kills the whole process at a step of a stream's checkpoint. May be a list.",
  ),
  step: unsetOption(
    "chaos.checkpoint-step",
    oneOf(...CHECKPOINT_STEPS),
    "Where `process` strikes; `stored` lies between a checkpoint and its commit. Unless set, the seed picks a step.",
  ),
  patience: option(
    "chaos.patience",
    integer(0),
    "4",
    "How many strikes may find a job no further on before each next one doubles the mean.",
  ),
  seed: unsetOption(
    "chaos.seed",
    integer(Number.MIN_SAFE_INTEGER),
    "Fixes the random numbers behind the times and the victims.",
  ),
};

export const RUNTIME_OPTIONS: readonly Option<unknown>[] = [
  failoverStrategy,
  restartStrategy,
  legacyRestartStrategy,
  ...Object.values(fixedDelay),
  ...Object.values(failureRate),
  ...Object.values(exponentialDelay),
  cancellationTimeout,
  functionIsolation,
  stopSilenceTimeout,
  temporaryDirectories,
  maxParallelism,
  autoWatermarkInterval,
  ...Object.values(checkpointing),
  ...Object.values(stateRecovery),
  ...Object.values(chaos),
];
