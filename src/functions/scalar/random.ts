import { DataError } from "../../common/errors.js";
import type { Exact } from "../../data/exact.js";
import { char, DOUBLE, INT } from "../../data/types.js";
import { form, overloaded, prepared, scalar } from "../define.js";
import type { ScalarFunction, TypedCall } from "../definition.js";
import { count, integer } from "../parameters.js";

const MULTIPLIER = 0x5deece66dn;

/** The generator that `java.util.Random` specifies, so that a seed gives the same numbers as in Flink. */
class SeededRandom {
  private state: bigint;

  constructor(seed: Exact) {
    this.state = BigInt.asUintN(48, BigInt(seed) ^ MULTIPLIER);
  }

  nextDouble(): number {
    return (this.nextBits(26) * 2 ** 27 + this.nextBits(27)) / 2 ** 53;
  }

  nextBelow(bound: number): number {
    if ((bound & (bound - 1)) === 0) return Math.floor(this.nextBits(31) / (2 ** 31 / bound));
    for (;;) {
      const bits = this.nextBits(31);
      if (bits - (bits % bound) + bound <= 2 ** 31) return bits % bound;
    }
  }

  private nextBits(bits: number): number {
    this.state = BigInt.asUintN(48, this.state * MULTIPLIER + 11n);
    return Number(this.state >> BigInt(48 - bits));
  }
}

/** A constant seed starts one sequence for all of a task's rows. Any other seed starts anew for each row. */
function generators({ args }: TypedCall): (seed: Exact) => SeededRandom {
  if (args[0].constant === undefined) return (seed) => new SeededRandom(seed);
  let shared: SeededRandom | undefined;
  return (seed) => (shared ??= new SeededRandom(seed));
}

function checkBound(bound: number): number {
  if (bound > 0 && bound < 2 ** 31) return bound;
  throw new DataError(`The bound of RAND_INTEGER must be a positive INT, but is ${bound}.`);
}

const seededDouble = prepared((call) => {
  const generatorFor = generators(call);
  return (seed: Exact) => generatorFor(seed).nextDouble();
});

const seededInteger = prepared((call) => {
  const generatorFor = generators(call);
  return (seed: Exact, bound: number) => generatorFor(seed).nextBelow(checkBound(bound));
});

const volatile = true;

export const random: readonly ScalarFunction[] = [
  overloaded("RAND", [form([], DOUBLE, Math.random), form([integer], DOUBLE, seededDouble)], { volatile }),
  overloaded(
    "RAND_INTEGER",
    [
      form([count], INT, (bound: number) => Math.floor(Math.random() * checkBound(bound))),
      form([integer, count], INT, seededInteger),
    ],
    { volatile },
  ),
  scalar("UUID", [], char(36), () => crypto.randomUUID(), { volatile }),
];
