const MODULUS = 2_147_483_647;
const MULTIPLIER = 16_807;

/** The generator's state after one draw. The product stays below 2^46, and dividing is faster than `%` on doubles. */
export function nextState(state: number): number {
  const product = state * MULTIPLIER;
  return product - Math.floor(product / MODULUS) * MODULUS;
}

/** Maps a state to a whole number below `count`. */
export function scaled(state: number, count: number): number {
  return Math.floor((state / MODULUS) * count);
}

/**
 * One of dbgen's random streams. Each unit of a table (a row, or a parent's rows) owns `budget` draws whether or not
 * it uses them, so a stream can start at any unit.
 */
export class Random {
  private state: number;
  private unitState: number;
  private readonly unitMultiplier: number;

  constructor(seed: number, budget: number, firstUnit: number) {
    this.unitMultiplier = power(MULTIPLIER, budget);
    this.state = this.unitState = multiply(seed, power(this.unitMultiplier, firstUnit));
  }

  /** Both ends are included. */
  between(min: number, max: number): number {
    this.state = nextState(this.state);
    return min + scaled(this.state, max - min + 1);
  }

  endUnit(): void {
    this.state = this.unitState = multiply(this.unitState, this.unitMultiplier);
  }
}

/** Splits `b` so that no product exceeds what a double holds exactly. */
function multiply(a: number, b: number): number {
  const high = a * (b >>> 16);
  const sum = (high - Math.floor(high / MODULUS) * MODULUS) * 65_536 + a * (b & 0xffff);
  return sum - Math.floor(sum / MODULUS) * MODULUS;
}

function power(base: number, exponent: number): number {
  if (exponent === 0) return 1;
  const root = power(multiply(base, base), Math.floor(exponent / 2));
  return exponent % 2 === 0 ? root : multiply(root, base);
}
