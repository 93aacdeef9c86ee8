import { randomBytes } from "node:crypto";
import { add, type Exact, exact } from "../../data/exact.js";

/** Any whole number from `min` to `max`. */
export function exactBetween(min: Exact, max: Exact): () => Exact {
  const count = BigInt(max) - BigInt(min) + 1n;
  if (count <= 2n ** 40n) {
    const few = Number(count);
    return () => add(min, Math.floor(Math.random() * few));
  }
  // With bits to spare, the remainder favours no value noticeably.
  const words = Math.ceil(count.toString(2).length / 48 + 0.5);
  const base = BigInt(min);
  return () => {
    let bits = 0n;
    for (let word = 0; word < words; word++) bits = (bits << 48n) | BigInt(Math.floor(Math.random() * 2 ** 48));
    return exact(base + (bits % count));
  };
}

export function realBetween(min: number, max: number): () => number {
  return () => {
    const share = Math.random();
    // The difference of the two might be infinite.
    return Math.min(max, Math.max(min, min * (1 - share) + max * share));
  };
}

const POOL_BYTES = 64 * 1024;

/** Random bytes or hexadecimal digits, made in bulk. */
export class RandomBytes {
  pool = Buffer.alloc(0);
  private used = 0;

  constructor(private readonly hexadecimal: boolean) {}

  /** Where in `pool` the next `length` bytes start. */
  take(length: number): number {
    if (this.used + length > this.pool.length) {
      const size = Math.max(length, POOL_BYTES);
      this.pool = this.hexadecimal ? Buffer.from(randomBytes(Math.ceil(size / 2)).toString("hex")) : randomBytes(size);
      this.used = 0;
    }
    return (this.used += length) - length;
  }
}
