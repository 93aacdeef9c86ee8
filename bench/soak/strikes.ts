import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "../../src/runtime/scheduler/random.js";

const MAX_DOWN_MS = 5000;

export interface Strike {
  readonly atMs: number;
  /** How long the victim stays dead. */
  readonly downMs: number;
}

export interface Victim {
  readonly name: string;
  readonly strikes: readonly Strike[];
  kill(): Promise<unknown>;
  start(): Promise<unknown>;
}

/** At least one, at uniformly random times. */
export function planStrikes(perMinute: number, fromMs: number, toMs: number, random: Random): Strike[] {
  const strike = (): Strike => ({ atMs: fromMs + random() * (toMs - fromMs), downMs: random() * MAX_DOWN_MS });
  const count = Math.max(1, Math.round((perMinute * (toMs - fromMs)) / 60_000));
  return Array.from({ length: count }, strike).sort((a, b) => a.atMs - b.atMs);
}

/** A strike waits only for its own victim to be back, so it may well fall into the recovery from another. */
export async function carryOutStrikes(victim: Victim, elapsedMs: () => number, signal: AbortSignal): Promise<void> {
  for (const { atMs, downMs } of victim.strikes) {
    await sleep(Math.max(0, atMs - elapsedMs()), undefined, { signal });
    console.log(`${(elapsedMs() / 1000).toFixed(0).padStart(6)} s  SIGKILL to ${victim.name}`);
    await victim.kill();
    await sleep(downMs, undefined, { signal });
    await victim.start();
  }
}
