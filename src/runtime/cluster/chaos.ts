import type { Settings } from "../../options/option.js";
import { chaos, type ChaosKind } from "../../options/runtime-options.js";
import { type Random, seededRandom } from "../scheduler/random.js";

/** For each kind, the things that could be struck now, each as the action that does it. */
export type Victims = (kind: ChaosKind) => readonly (() => void)[];

/**
 * Decides when failures are rehearsed and whom they hit. Each kind is a Poisson process, and a strike that finds no
 * victim waits for one. A job whose tasks outlast the mean would never end, so while it is stuck the mean doubles.
 */
export class Chaos {
  /** The times that `strike` takes and gives count from here. */
  readonly startMs = performance.now();
  private readonly dueMs = new Map<ChaosKind, number>();
  private setbacks = 0;
  private mostFinished = 0;
  private hasAdvanced = false;

  private constructor(
    private readonly meanMs: number,
    /** How many strikes in a row may leave a job no further on before they begin to thin out. */
    private readonly patience: number,
    kinds: ReadonlySet<ChaosKind>,
    private readonly random: Random,
  ) {
    for (const kind of kinds) this.dueMs.set(kind, this.interval());
  }

  static of(settings: Settings): Chaos | null {
    const meanMs = chaos.meanTimeBetweenFailures.read(settings) ?? 0;
    if (meanMs === 0) return null;
    const kinds = new Set(chaos.kinds.read(settings));
    const seed = chaos.seed.read(settings);
    return new Chaos(
      meanMs * kinds.size,
      chaos.patience.read(settings),
      kinds,
      seed === undefined ? Math.random : seededRandom(seed),
    );
  }

  /** Strikes whatever is due, and returns when to ask again if nothing else happens first. */
  strike(nowMs: number, finishedTasks: number, victimsOf: Victims): number {
    this.hasAdvanced ||= finishedTasks > this.mostFinished;
    this.mostFinished = Math.max(this.mostFinished, finishedTasks);
    for (const [kind, dueMs] of this.dueMs) {
      const victims = dueMs <= nowMs ? victimsOf(kind) : [];
      if (victims.length === 0) continue;
      victims[Math.floor(this.random() * victims.length)]();
      this.setbacks = Math.max(0, this.setbacks + (this.hasAdvanced ? -1 : 1));
      this.hasAdvanced = false;
      this.dueMs.set(kind, nowMs + this.interval());
    }
    return Math.min(...[...this.dueMs.values()].filter((dueMs) => dueMs > nowMs));
  }

  private interval(): number {
    const doublings = Math.max(0, this.setbacks - this.patience);
    // Doubling starts from a millisecond, or a tiny mean would take dozens of strikes to matter.
    const meanMs = doublings === 0 ? this.meanMs : Math.max(1, this.meanMs) * 2 ** doublings;
    return -meanMs * Math.log(1 - this.random());
  }
}
