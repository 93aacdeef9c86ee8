import { divideRounding, type Exact, exact, multiply, powerOfTen } from "./exact.js";

/** Rounds half away from zero when digits are dropped. */
export function rescale(unscaled: Exact, fromScale: number, toScale: number): Exact {
  if (toScale === fromScale) return unscaled;
  return toScale > fromScale
    ? multiply(unscaled, powerOfTen(toScale - fromScale))
    : divideRounding(unscaled, powerOfTen(fromScale - toScale));
}

export function fits(unscaled: Exact, precision: number): boolean {
  const limit = powerOfTen(precision);
  return unscaled < limit && unscaled > -limit;
}

/** Doubles hold the powers of ten up to this one exactly, so one division rounds correctly. */
const MAX_EXACT_POWER = 22;
const DOUBLE_POWERS = Array.from({ length: MAX_EXACT_POWER + 1 }, (_, exponent) => Number(`1e${exponent}`));

/** The nearest double. */
export function toDouble(unscaled: Exact, scale: number): number {
  if (typeof unscaled === "number" && scale >= 0 && scale <= MAX_EXACT_POWER) return unscaled / DOUBLE_POWERS[scale];
  return Number(`${unscaled}e${-scale}`);
}

/** The digits that a finite double prints as, so that 0.1 is one tenth. The scale may be negative. */
export function digitsOf(value: number): { readonly unscaled: Exact; readonly scale: number } {
  const [mantissa, exponent] = value.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  return { unscaled: exact(BigInt(digits)), scale: digits.length - (value < 0 ? 2 : 1) - Number(exponent) };
}

/** Rounds half away from zero. NaN and the infinities give `undefined`. */
export function fromDouble(value: number, scale: number): Exact | undefined {
  if (!Number.isFinite(value)) return undefined;
  if (Number.isSafeInteger(value)) return rescale(value + 0, 0, scale);
  const digits = digitsOf(value);
  return rescale(digits.unscaled, digits.scale, scale);
}
