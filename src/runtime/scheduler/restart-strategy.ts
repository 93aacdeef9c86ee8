import type { Settings } from "../../options/option.js";
import {
  exponentialDelay,
  failureRate,
  fixedDelay,
  legacyRestartStrategy,
  restartStrategy,
} from "../../options/runtime-options.js";
import type { Random } from "./random.js";
import type { TaskId } from "./topology.js";

export interface CountedFailure {
  readonly atMs: number;
  /** The task that failed, or the one whose result was lost. */
  readonly culprit: TaskId;
  readonly injected: boolean;
}

/** `reason` completes "The job gave up because …". */
export type RestartDecision =
  { readonly kind: "restart"; readonly delayMs: number } | { readonly kind: "give-up"; readonly reason: string };

/** Is told of each of one job's failures, in order. */
export type RestartStrategy = (failure: CountedFailure) => RestartDecision;

export function createRestartStrategy(
  settings: Settings,
  random: Random,
  unlessSet?: RestartStrategy,
): RestartStrategy {
  switch (restartStrategy.read(settings) ?? legacyRestartStrategy.read(settings)) {
    case undefined:
      return unlessSet ?? retryEachTask();
    case "none":
      return () => giveUp("the restart strategy is none");
    case "fixed-delay":
      return retryWithFixedDelay(settings);
    case "failure-rate":
      return retryBelowFailureRate(settings);
    case "exponential-delay":
      return retryWithBackoff(settings, random);
  }
}

const TASK_RETRY_DELAYS_MS = [0, 50, 200];

/** Counts per task, so that scattered failures never add up to end a long job, while a repeating one ends it soon. */
function retryEachTask(): RestartStrategy {
  const failuresOf = new Map<TaskId, number>();
  return ({ culprit, injected }) => {
    if (injected) return restartAfter(0);
    const earlier = failuresOf.get(culprit) ?? 0;
    failuresOf.set(culprit, earlier + 1);
    if (earlier < TASK_RETRY_DELAYS_MS.length) return restartAfter(TASK_RETRY_DELAYS_MS[earlier]);
    return giveUp(`this happened ${earlier + 1} times`);
  };
}

/** How long a stream with checkpoints keeps trying to get past a failure. */
export const OUTAGE_MS = 15 * 60_000;

/** The wait before another try, after `earlier` tries in a row have failed. */
export function outageDelayMs(earlier: number): number {
  return Math.min(100 * 2 ** earlier, 10_000);
}

/**
 * For a stream with checkpoints. Until it has completed one, a failure more likely means a wrong setting than an outage,
 * and is reported soon.
 */
export function rideOutOutages(completedCheckpoints: () => number): RestartStrategy {
  const atTheStart = retryEachTask();
  let outage = { checkpoints: 0, sinceMs: 0, failures: 0 };
  return (failure) => {
    const checkpoints = completedCheckpoints();
    if (checkpoints === 0 || failure.injected) return atTheStart(failure);
    if (checkpoints > outage.checkpoints) outage = { checkpoints, sinceMs: failure.atMs, failures: 0 };
    if (failure.atMs - outage.sinceMs < OUTAGE_MS) return restartAfter(outageDelayMs(outage.failures++));
    return giveUp(`it has failed for ${OUTAGE_MS / 60_000} minutes without completing a checkpoint`);
  };
}

function retryWithFixedDelay(settings: Settings): RestartStrategy {
  const attempts = fixedDelay.attempts.read(settings);
  const delayMs = fixedDelay.delay.read(settings);
  let failures = 0;
  return () => (++failures <= attempts ? restartAfter(delayMs) : giveUp(`'${fixedDelay.attempts.key}' is ${attempts}`));
}

function retryBelowFailureRate(settings: Settings): RestartStrategy {
  const maxFailures = failureRate.maxFailures.read(settings);
  const intervalMs = failureRate.interval.read(settings);
  const delayMs = failureRate.delay.read(settings);
  const recentMs: number[] = [];
  return ({ atMs }) => {
    recentMs.push(atMs);
    while (atMs - recentMs[0] > intervalMs) recentMs.shift();
    if (recentMs.length <= maxFailures) return restartAfter(delayMs);
    return giveUp(`'${failureRate.maxFailures.key}' is ${maxFailures}`);
  };
}

function retryWithBackoff(settings: Settings, random: Random): RestartStrategy {
  const initialMs = exponentialDelay.initialBackoff.read(settings);
  const multiplier = exponentialDelay.multiplier.read(settings);
  const maxMs = exponentialDelay.maxBackoff.read(settings);
  const jitter = exponentialDelay.jitterFactor.read(settings);
  const resetMs = exponentialDelay.resetThreshold.read(settings);
  const maxAttempts = exponentialDelay.attempts.read(settings) ?? Infinity;
  let attempts = 0;
  let backoffMs = initialMs;
  let restartAtMs = -Infinity;
  return ({ atMs }) => {
    // Failures that arrive before the pending restart belong to the same attempt.
    if (atMs < restartAtMs) return restartAfter(restartAtMs - atMs);
    if (atMs - restartAtMs >= resetMs) [attempts, backoffMs] = [0, initialMs];
    if (++attempts > maxAttempts) return giveUp(`'${exponentialDelay.attempts.key}' is ${maxAttempts}`);
    const delayMs = Math.min(maxMs, Math.max(initialMs, backoffMs * (1 + jitter * (2 * random() - 1))));
    backoffMs = Math.min(maxMs, backoffMs * multiplier);
    restartAtMs = atMs + delayMs;
    return restartAfter(delayMs);
  };
}

function restartAfter(delayMs: number): RestartDecision {
  return { kind: "restart", delayMs };
}

function giveUp(reason: string): RestartDecision {
  return { kind: "give-up", reason };
}
