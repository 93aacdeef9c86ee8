/** Each function writes a value at `at`, and returns the end, or 0 for one that is left to the plain writer. */
import { AS_BOOLEAN, AS_DATE, AS_SCALED } from "../../src/connectors/formats/kernels/constants";
import { COLON, MINUS, POINT, ZERO } from "../../src/connectors/formats/text/characters";
import { byteAt } from "./bytes";
import { civilOf, daysOf } from "./calendar";
import { EACH_BYTE, powerOfTen } from "./digits";
import { FALS, LETTER_E, TRUE } from "./json-syntax";

const SECONDS_PER_DAY = 86_400;

/** `scale` counts the stored digits after the point. */
export function writeNumber(at: usize, value: i64, spelling: i32, scale: i32, timeSeparator: i32): usize {
  if (spelling == AS_SCALED) return writeScaled(at, value, scale);
  if (spelling == AS_BOOLEAN) return writeBoolean(at, value != 0);
  return spelling == AS_DATE ? writeDate(at, value) : writeTimestamp(at, value, scale, timeSeparator);
}

function writeBoolean(at: usize, value: bool): usize {
  store<u32>(at, value ? TRUE : FALS);
  store<u8>(at, LETTER_E, 4);
  return value ? at + 4 : at + 5;
}

function writeScaled(at: usize, value: i64, scale: i32): usize {
  store<u8>(at, MINUS);
  at += <usize>(value < 0);
  if (scale == 0) return writeDigits(at, abs(value), 1);
  const unit = <i64>powerOfTen(scale);
  const whole = abs(value) / unit;
  store<u8>((at = writeDigits(at, whole, 1)), POINT);
  return writeDigits(at + 1, abs(value) - whole * unit, scale);
}

function writeDate(at: usize, days: i64): usize {
  if (days < daysOf(0, 1, 1) || days > daysOf(9999, 12, 31)) return 0;
  const digits = eightDigits(civilOf(<i32>days)) + EACH_BYTE * <u64>ZERO;
  store<u32>(at, <u32>digits);
  return writePair(writePair(at + 4, MINUS, digits >> 32), MINUS, digits >> 48);
}

/** Without zeros at the end of the fraction. */
function writeTimestamp(at: usize, ticks: i64, scale: i32, separator: i32): usize {
  const unit = <i64>powerOfTen(scale);
  const seconds = divideFlooring(ticks, unit);
  const days = divideFlooring(seconds, SECONDS_PER_DAY);
  if ((at = writeDate(at, days)) == 0) return 0;
  const time = <u32>(seconds - days * SECONDS_PER_DAY);
  const digits = eightDigits((time / 3600) * 10_000 + ((time / 60) % 60) * 100 + (time % 60)) + EACH_BYTE * <u64>ZERO;
  at = writePair(writePair(writePair(at, separator, digits >> 16), COLON, digits >> 32), COLON, digits >> 48);
  if (ticks == seconds * unit) return at;
  store<u8>(at, POINT);
  for (at = writeDigits(at + 1, ticks - seconds * unit, scale); byteAt(at - 1) == ZERO;) at--;
  return at;
}

function divideFlooring(value: i64, divisor: i64): i64 {
  return (value < 0 ? value - divisor + 1 : value) / divisor;
}

function writePair(at: usize, separator: i32, digits: u64): usize {
  store<u8>(at, separator);
  store<u16>(at, <u16>digits, 1);
  return at + 3;
}

/** Up to 16 digits, with zeros in front to make at least `width`. */
function writeDigits(at: usize, value: u64, width: i32): usize {
  if (value < 100_000_000 && width <= 8) return writeFewDigits(at, <u32>value, width);
  at = writeFewDigits(at, <u32>(value / 100_000_000), max(1, width - 8));
  return writeFewDigits(at, <u32>(value % 100_000_000), 8);
}

function writeFewDigits(at: usize, value: u32, width: i32): usize {
  const digits = eightDigits(value);
  const zeros = min((<i32>ctz(digits)) >> 3, 8 - width);
  store<u64>(at, (digits + EACH_BYTE * <u64>ZERO) >> (8 * zeros));
  return at + 8 - zeros;
}

/** A digit in each byte, the highest first. Multiplying and shifting divides several parts of a word at once. */
function eightDigits(value: u32): u64 {
  const fours = (<u64>(value / 10_000)) | ((<u64>(value % 10_000)) << 32);
  const hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
  const pairs = hundreds | ((fours - 100 * hundreds) << 16);
  const tens = ((pairs * 103) >> 10) & 0xf_000f_000f_000f;
  return tens | ((pairs - 10 * tens) << 8);
}
