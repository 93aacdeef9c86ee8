/**
 * Parsers for the usual spellings of values, straight from bytes. They give NaN for anything else, right or wrong,
 * which is then left to `scalarParser`.
 */
import { daysOf, isValidDate, MS_PER_DAY } from "../../../data/time/calendar.js";
import { COLON, LETTER_Z, MINUS, POINT, ZERO } from "./characters.js";

/** Doubles hold every integer of this many digits. */
const MAX_DIGITS = 15;
export const POWERS_OF_TEN = Float64Array.from({ length: MAX_DIGITS + 1 }, (_, exponent) => Number(`1e${exponent}`));

/** `-12.5` times 10^scale, if that drops no digit. Leading zeros are left alone, because they may mark a code. */
export function scaledAt(bytes: Uint8Array, start: number, end: number, scale: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let value = 0;
  let at = first;
  for (let digit: number; at < end && (digit = bytes[at] - ZERO) >>> 0 <= 9; at++) value = value * 10 + digit;
  const digits = at - first;
  if (digits === 0 || digits > MAX_DIGITS || (digits > 1 && bytes[first] === ZERO)) return NaN;
  let missing = scale;
  if (at < end) {
    missing -= end - at - 1;
    if (bytes[at] !== POINT || missing < 0 || missing === scale) return NaN;
    for (at++; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 > 9) return NaN;
      value = value * 10 + digit;
    }
  }
  if (missing > MAX_DIGITS) return NaN;
  value *= POWERS_OF_TEN[missing];
  if (value > Number.MAX_SAFE_INTEGER) return NaN;
  return first === start ? value : 0 - value;
}

/** Dividing two exact doubles rounds correctly. */
export function doubleAt(bytes: Uint8Array, start: number, end: number): number {
  let point = start;
  while (point < end && bytes[point] !== POINT) point++;
  const scale = Math.max(0, end - point - 1);
  if (scale > MAX_DIGITS) return NaN;
  const value = scaledAt(bytes, start, end, scale) / POWERS_OF_TEN[scale];
  return value === 0 && bytes[start] === MINUS ? -0 : value;
}

/** `2024-02-29` */
export function dateAt(bytes: Uint8Array, start: number, end: number): number {
  if (end - start !== 10 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return NaN;
  const century = twoDigits(bytes, start);
  const year = twoDigits(bytes, start + 2);
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  if ((century | year) < 0 || !isValidDate(100 * century + year, month, day)) return NaN;
  return daysOf(100 * century + year, month, day);
}

export interface TimestampSyntax {
  /** The two bytes that may stand between date and time. They may be the same. */
  readonly separators: readonly [number, number];
  readonly zoned: boolean;
  readonly precision: number;
  /** The digits of the second that a tick stands for. */
  readonly tickDigits: number;
}

/** `2024-02-29 01:02:03.456`, perhaps with `T` and `Z`. */
export function timestampAt(bytes: Uint8Array, start: number, limit: number, syntax: TimestampSyntax): number {
  if (syntax.zoned && bytes[limit - 1] !== LETTER_Z) return NaN;
  const end = syntax.zoned ? limit - 1 : limit;
  if (end - start < 19 || bytes[start + 13] !== COLON || bytes[start + 16] !== COLON) return NaN;
  if (bytes[start + 10] !== syntax.separators[0] && bytes[start + 10] !== syntax.separators[1]) return NaN;
  const hour = twoDigits(bytes, start + 11);
  const minute = twoDigits(bytes, start + 14);
  const second = twoDigits(bytes, start + 17);
  if (hour >>> 0 > 23 || minute >>> 0 > 59 || second >>> 0 > 59) return NaN;
  let fraction = 0;
  if (end > start + 19) {
    const digits = end - start - 20;
    if (bytes[start + 19] !== POINT || digits === 0 || digits > syntax.precision) return NaN;
    for (let at = start + 20; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 > 9) return NaN;
      fraction = fraction * 10 + digit;
    }
    fraction *= POWERS_OF_TEN[syntax.tickDigits - digits];
  }
  const seconds = dateAt(bytes, start, start + 10) * (MS_PER_DAY / 1000) + (hour * 60 + minute) * 60 + second;
  const whole = seconds * POWERS_OF_TEN[syntax.tickDigits];
  return Math.abs(whole) + fraction <= Number.MAX_SAFE_INTEGER ? whole + fraction : NaN;
}

/** -1 unless both bytes are digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 <= 9 && ones >>> 0 <= 9 ? tens * 10 + ones : -1;
}
