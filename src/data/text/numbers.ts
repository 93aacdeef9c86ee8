import { fits, rescale } from "../decimal.js";
import { type Exact, exact, wrap } from "../exact.js";
import { bitsOf, type DecimalType, MAX_PRECISION, type SqlType } from "../types.js";

const SAFE_DIGITS = 15;

function parseDigits(digits: string): Exact {
  return digits.length <= SAFE_DIGITS ? Number(digits) + 0 : exact(BigInt(digits));
}

/** Digits with an optional sign, within the range of the integer type. */
export function parseInteger(text: string, type: SqlType): Exact | undefined {
  if (!/^[+-]?0*\d{1,19}$/.test(text)) return undefined;
  const value = parseDigits(text);
  return wrap(value, bitsOf(type)) === value ? value : undefined;
}

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** Rounds half away from zero. Gives `undefined` for bad text and `null` for a number too large for the type. */
export function parseDecimal(text: string, type: DecimalType): Exact | null | undefined {
  const match = DECIMAL.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const digits = (whole + fraction).replace(/^0+/, "");
  const wholeDigits = digits.length - fraction.length + Number(exponent);
  if (digits === "" || wholeDigits + type.scale < 0) return 0;
  if (wholeDigits > MAX_PRECISION) return null;
  // One digit past the scale decides the rounding, however many follow.
  const kept = digits.slice(0, wholeDigits + type.scale + 1);
  const value = rescale(parseDigits(sign + kept), kept.length - wholeDigits, type.scale);
  return fits(value, type.precision) ? value : null;
}

const DOUBLE = /^[+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?([dDfF])?)$/;

/** Java's syntax, which allows `NaN`, `Infinity` and a suffix such as in `1.5d`. */
export function parseDouble(text: string): number | undefined {
  const match = DOUBLE.exec(text);
  return match ? Number(match[1] ? text.slice(0, -1) : text) : undefined;
}

/** Prints exactly `scale` digits after the point. */
export function formatDecimal(unscaled: Exact, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, "0");
  return `${unscaled < 0 ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** As Java prints it: `1.0`, `0.001`, `1.0E-4`, `2.5E7`. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  const [mantissa, exponent] = value.toExponential().split("e");
  return `${mantissa.includes(".") ? mantissa : `${mantissa}.0`}E${Number(exponent)}`;
}

export function formatFloat(value: number): string {
  return formatDouble(shortestFloat(value));
}

/** The double with the fewest digits that rounds to this FLOAT: 0.1 rather than 0.10000000149011612. */
export function shortestFloat(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  for (let digits = 2; digits < 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return Number(value.toPrecision(9));
}
