import { Dice, times } from "./generate/dice.js";
import { randomQuery } from "./generate/queries.js";
import type { Query } from "./generate/scope.js";
import { randomTables, type Table } from "./generate/tables.js";
import { type Variant, VARIANTS } from "./variants.js";

/** One query, with all that its answer depends on. */
export interface Case {
  readonly seed: number;
  /** Its place among the seed's queries. */
  readonly index: number;
  readonly tables: readonly Table[];
  readonly query: Query;
  readonly variant: Variant;
}

export const QUERIES_PER_SEED = 100;

/** What a seed would otherwise decide. */
export interface Overrides {
  readonly variant?: Variant;
  readonly hasLargeTables?: boolean;
}

/** A seed fixes a variant, four tables and their queries. */
export function casesOf(seed: number, overrides: Overrides = {}): Case[] {
  const dice = new Dice(seed);
  const drawn = dice.choose(...VARIANTS.map((each) => [each.weight, () => each] as const));
  const { variant = drawn } = overrides;
  const isLarge = dice.chance(variant.largeShare);
  const tables = randomTables(dice, overrides.hasLargeTables ?? isLarge);
  return times(QUERIES_PER_SEED, (index) => {
    const query = randomQuery(new Dice(dice.below(2 ** 32)), tables, variant.mode);
    return { seed, index, tables, query, variant };
  });
}
