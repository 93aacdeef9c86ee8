import { type Random, seededRandom } from "../../../src/runtime/scheduler/random.js";
import type { SimulatedJob } from "./client.js";
import { Clock } from "./clock.js";
import type { FaultKind } from "./faults.js";
import type { StoredResult } from "./task.js";

export interface Violation {
  readonly checker: string;
  readonly message: string;
}

/** The run that is under way. It is global because the production code's timers and random numbers are. */
export let world: World;

export function createWorld(seed: number, trace: string[] | null): World {
  return (world = new World(seed, trace));
}

export class World {
  readonly clock = new Clock();
  readonly random: Random;
  readonly counts = new Map<string, number>();
  readonly jobs = new Map<string, SimulatedJob>();
  /** The checkpoint storage, by path. */
  readonly files = new Map<string, Buffer>();
  readonly locks = new Map<string, { readonly term: number }>();
  /** The blocking results that were ever written, by path. */
  readonly results = new Map<string, StoredResult>();
  /** How likely each fault is at each chance that it gets, until `calmMs`. */
  readonly rates = new Map<FaultKind, number>();
  calmMs = 0;
  violation: Violation | null = null;
  private names = 0;

  constructor(
    seed: number,
    readonly trace: string[] | null,
  ) {
    this.random = seededRandom(seed);
  }

  /** From `low` to `high`, both included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.random() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.random() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.random() * items.length)];
  }

  uniqueNumber(): number {
    return ++this.names;
  }

  /** Whether this fault happens now. */
  strikes(kind: FaultKind): boolean {
    const rate = this.rates.get(kind);
    if (rate === undefined || this.clock.nowMs >= this.calmMs || !this.chance(rate)) return false;
    this.count(kind);
    return true;
  }

  count(what: string, amount = 1) {
    this.counts.set(what, (this.counts.get(what) ?? 0) + amount);
    this.log(`* ${what}`);
  }

  log(text: string) {
    this.trace?.push(`${String(this.clock.nowMs).padStart(6)} ${this.clock.current.name.padEnd(8)} ${text}`);
  }

  /** Ends the run. It does not throw, since the production code might catch that. */
  violate(checker: string, message: string) {
    this.log(`VIOLATION of ${checker}: ${message}`);
    this.violation ??= { checker, message };
  }

  /** A request to the storage or a sink. It takes effect at once, and its caller may die before the answer. */
  request<T>(effect: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      const delayMs = this.strikes("slow request") ? this.between(20, 300) : this.between(0, 3);
      try {
        const answer = effect();
        this.clock.after(delayMs, () => resolve(answer));
      } catch (error) {
        this.clock.after(delayMs, () => reject(error));
      }
    });
  }
}
