import { type Random, seededRandom } from "../../../src/runtime/scheduler/random.js";

/** How likely a choice is beside the others, and how to make it. A weight of 0 or `false` rules it out. */
export type Choice<T> = readonly [weight: number | false, make: () => T];

export class Dice {
  private readonly random: Random;

  constructor(seed: number) {
    this.random = seededRandom(seed);
  }

  below(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  chance(probability: number): boolean {
    return this.random() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  choose<T>(...choices: readonly Choice<T>[]): T {
    let roll = this.random() * choices.reduce((total, [weight]) => total + (weight || 0), 0);
    return choices.find(([weight]) => (roll -= weight || 0) < 0)![1]();
  }
}

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
