/**
 * A whole number of any size: a `number` while it is a safe integer and a `bigint` only beyond. Each value thus has
 * one form, so `===` and `<` compare exactly, and common values never leave double arithmetic.
 */
export type Exact = number | bigint;

export const MAX_SAFE = Number.MAX_SAFE_INTEGER;
const MAX_SAFE_BIG = BigInt(MAX_SAFE);

export function exact(value: bigint): Exact {
  return value <= MAX_SAFE_BIG && value >= -MAX_SAFE_BIG ? Number(value) : value;
}

export function add(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number" && Math.abs(a + b) <= MAX_SAFE) return a + b;
  return exact(BigInt(a) + BigInt(b));
}

export function subtract(a: Exact, b: Exact): Exact {
  return add(a, -b);
}

export function multiply(a: Exact, b: Exact): Exact {
  // Adding zero turns the -0 of `0 * -1` into 0.
  if (typeof a === "number" && typeof b === "number" && Math.abs(a * b) <= MAX_SAFE) return a * b + 0;
  return exact(BigInt(a) * BigInt(b));
}

/** Rounds toward zero. The divisor must not be zero, here and below. */
export function divideTruncating(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number") return (a - (a % b)) / b + 0;
  return exact(BigInt(a) / BigInt(b));
}

/** Has the sign of the dividend. */
export function remainder(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number") return (a % b) + 0;
  return exact(BigInt(a) % BigInt(b));
}

/** Rounds toward negative infinity. */
export function divideFlooring(a: Exact, b: Exact): Exact {
  const quotient = divideTruncating(a, b);
  return a < 0 !== b < 0 && remainder(a, b) !== 0 ? add(quotient, -1) : quotient;
}

/** Rounds half away from zero. */
export function divideRounding(a: Exact, b: Exact): Exact {
  const quotient = divideTruncating(a, b);
  const rest = absolute(remainder(a, b));
  return rest >= subtract(absolute(b), rest) ? add(quotient, a < 0 === b < 0 ? 1 : -1) : quotient;
}

export function absolute(value: Exact): Exact {
  return value < 0 ? -value : value;
}

const POWERS_OF_TEN = Array.from({ length: 77 }, (_, exponent) => exact(10n ** BigInt(exponent)));

export function powerOfTen(exponent: number): Exact {
  return POWERS_OF_TEN[exponent] ?? 10n ** BigInt(exponent);
}

/** Keeps the low `bits` bits, signed, as Java's integer arithmetic does. */
export function wrap(value: Exact, bits: 8 | 16 | 32 | 64): Exact {
  if (typeof value === "bigint") return exact(BigInt.asIntN(bits, value));
  return bits === 64 ? value : (value << (32 - bits)) >> (32 - bits);
}
