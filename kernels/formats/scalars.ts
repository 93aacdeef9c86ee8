/** Turns a column of cells into values. Only the usual spellings are read here: any other, right or wrong, is NaN. */
import { ABSENT, AS_BOOLEAN, AS_DATE, AS_FLOAT, AS_SCALED } from "../../src/connectors/formats/kernels/constants";
import { AS_TIMESTAMP, PLAIN } from "../../src/connectors/formats/kernels/constants";
import { COLON, LETTER_Z, MINUS, POINT, ZERO } from "../../src/connectors/formats/text/characters";
import { byteAt, clearBit, copyShort, isDigit } from "./bytes";
import { daysOf, isValidDate } from "./calendar";
import { digitsAround, firstDigitsOf, MAX_DIGITS, pairOf, pointIn, powerOfTen, threePairs, twoDigits } from "./digits";
import { FALS, LETTER_E, TRUE } from "./json-syntax";
import { Cell } from "./spans";

/** The cells of one column, and where their values go. */
@unmanaged
class Cells {
  text: usize;
  first: usize;
  stride: i32;
  rows: i32;
  validity: usize;
}

@unmanaged
class Syntax {
  /** Values of this size or more are left to the complete parser, which knows the type's range. */
  limit: f64;
  spelling: i32;
  emptyIsNull: i32;
  /** The digits after the point that a stored value has, and how many of them the text may give. */
  scale: i32;
  precision: i32;
  zoned: i32;
  /** What may stand between date and time. */
  separator: i32;
  otherSeparator: i32;
}

/** Stores doubles from `row` on, and returns the first row that it cannot read. */
export function parseNumbers(cells: Cells, row: i32, syntax: Syntax, values: usize): i32 {
  const isWhole = syntax.spelling == AS_SCALED && syntax.scale == 0;
  for (; row < cells.rows; row++) {
    if (isWhole && (row = parseShortIntegers(cells, row, syntax.limit, values)) == cells.rows) break;
    const cell = changetype<Cell>(cells.first + row * cells.stride);
    let value: f64 = 0;
    if (cell.kind == ABSENT || (cell.start == cell.end && syntax.emptyIsNull)) clearBit(cells.validity, row);
    else {
      if (cell.kind != PLAIN) break;
      value = valueAt(cells.text + cell.start, cells.text + cell.end, syntax);
      if (!(abs(value) < syntax.limit)) break;
    }
    store<f64>(values + 8 * row, value);
    if (syntax.spelling == AS_TIMESTAMP && cell.kind == PLAIN) row = parseSameMinute(cells, row, syntax, values);
  }
  return row;
}

/** Takes cells of one to eight digits, which fit a word. Returns the first row that has another. */
function parseShortIntegers(cells: Cells, row: i32, limit: f64, values: usize): i32 {
  const text = cells.text;
  const rows = cells.rows;
  const stride = cells.stride;
  for (let address = cells.first + row * stride; row < rows; row++, address += stride) {
    const cell = changetype<Cell>(address);
    const length = cell.end - cell.start;
    if (cell.kind != PLAIN || length - 1 >= 8) break;
    const word = load<u64>(text + cell.start);
    if (<u8>word == ZERO && length > 1) break;
    const value = firstDigitsOf(word, length);
    if (value < 0 || <f64>value >= limit) break;
    store<f64>(values + 8 * row, <f64>value);
  }
  return row;
}

const SECOND_AT = 17;
const FRACTION_AT = 20;

/**
 * Events come roughly in order, so the timestamps after the one in `model`, which has been read, mostly differ from it
 * only in their seconds and fraction. Returns the last row that did.
 */
function parseSameMinute(cells: Cells, model: i32, syntax: Syntax, values: usize): i32 {
  const text = cells.text;
  const rows = cells.rows;
  const stride = cells.stride;
  let address = cells.first + model * stride;
  const first = text + changetype<Cell>(address).start;
  const length = changetype<Cell>(address).end - changetype<Cell>(address).start;
  const zoned = syntax.zoned;
  const digits = <i32>length - zoned - FRACTION_AT;
  if (digits < -1 || digits > 8 || model + 1 == rows) return model;
  const prefix = v128.load(first);
  const following = changetype<Cell>(address + stride);
  if (following.kind != PLAIN || v128.any_true(v128.xor(prefix, v128.load(text + following.start)))) return model;
  const perSecond = powerOfTen(syntax.scale);
  const perDigit = digits > 0 ? powerOfTen(syntax.scale - digits) : 0;
  const minute = load<f64>(values + 8 * model) - ticksInMinute(first, digits, perSecond, perDigit);
  if (!(abs(minute) + 60 * perSecond < syntax.limit)) return model;
  let row = model + 1;
  for (; row < rows; row++) {
    const cell = changetype<Cell>((address += stride));
    const start = text + cell.start;
    if (cell.kind != PLAIN || cell.end - cell.start != length) break;
    if (v128.any_true(v128.xor(prefix, v128.load(start))) || (zoned && byteAt(start + length - 1) != LETTER_Z)) break;
    const ticks = ticksInMinute(start, digits, perSecond, perDigit);
    if (ticks < 0) break;
    store<f64>(values + 8 * row, minute + ticks);
  }
  return row - 1;
}

/** For a timestamp with so many digits after its point, or none. Gives -1 if it is not well-formed there. */
function ticksInMinute(start: usize, digits: i32, perSecond: f64, perDigit: f64): f64 {
  const second = twoDigits(start + SECOND_AT);
  if (byteAt(start + SECOND_AT - 1) != COLON || <u32>second > 59) return -1;
  if (digits <= 0) return second * perSecond;
  const fraction = firstDigitsOf(load<u64>(start + FRACTION_AT), digits);
  return byteAt(start + FRACTION_AT - 1) != POINT || fraction < 0 ? -1 : second * perSecond + fraction * perDigit;
}

function valueAt(start: usize, end: usize, syntax: Syntax): f64 {
  const spelling = syntax.spelling;
  if (spelling == AS_DATE) return end - start == 10 ? dateAt(start) : NaN;
  if (spelling == AS_TIMESTAMP) return timestampAt(start, end, syntax);
  if (spelling == AS_BOOLEAN) return booleanAt(start, end);
  return numberAt(start, end, syntax);
}

/** `-12.5`. Leading zeros are left alone, because they may mark a code. */
function numberAt(start: usize, end: usize, syntax: Syntax): f64 {
  const first = start + <usize>(byteAt(start) == MINUS);
  if (first >= end) return NaN;
  const point = pointIn(first, end);
  const scale = point == end ? 0 : <i32>(end - point - 1);
  if (point == first || point + 1 == end || (byteAt(first) == ZERO && point > first + 1)) return NaN;
  const digits = digitsAround(first, point, end);
  if (<u64>digits > <u64>f64.MAX_SAFE_INTEGER) return NaN;
  if (syntax.spelling == AS_SCALED) {
    const missing = syntax.scale - scale;
    return <u32>missing > <u32>MAX_DIGITS ? NaN : <f64>(first == start ? digits : -digits) * powerOfTen(missing);
  }
  // Dividing two exact doubles rounds correctly.
  const value = (first == start ? <f64>digits : -(<f64>digits)) / powerOfTen(scale);
  return syntax.spelling == AS_FLOAT ? <f32>value : value;
}

function booleanAt(start: usize, end: usize): f64 {
  if (end - start == 4 && load<u32>(start) == TRUE) return 1;
  return end - start == 5 && load<u32>(start) == FALS && byteAt(start + 4) == LETTER_E ? 0 : NaN;
}

/** `2024-02-29` */
function dateAt(at: usize): f64 {
  const century = twoDigits(at);
  const pairs = threePairs(at + 2, MINUS);
  if ((century | pairs) < 0) return NaN;
  const year = 100 * century + pairOf(pairs, 0);
  return isValidDate(year, pairOf(pairs, 1), pairOf(pairs, 2))
    ? <f64>daysOf(year, pairOf(pairs, 1), pairOf(pairs, 2))
    : NaN;
}

/** `2024-02-29 01:02:03.456`, perhaps with `T` and `Z`. */
function timestampAt(start: usize, end: usize, syntax: Syntax): f64 {
  if (end - start < <usize>(19 + syntax.zoned) || (syntax.zoned && byteAt(--end) != LETTER_Z)) return NaN;
  if (byteAt(start + 10) != syntax.separator && byteAt(start + 10) != syntax.otherSeparator) return NaN;
  const clock = threePairs(start + 11, COLON);
  if (clock < 0 || pairOf(clock, 0) > 23 || pairOf(clock, 1) > 59 || pairOf(clock, 2) > 59) return NaN;
  const second = (pairOf(clock, 0) * 60 + pairOf(clock, 1)) * 60 + pairOf(clock, 2);
  let ticks: f64 = 0;
  if (end > start + 19) {
    const digits = <i32>(end - start - 20);
    if (byteAt(start + 19) != POINT || digits == 0 || digits > syntax.precision) return NaN;
    let fraction = 0;
    for (let at = start + 20; at < end; at++) {
      if (!isDigit(byteAt(at))) return NaN;
      fraction = 10 * fraction + byteAt(at) - ZERO;
    }
    ticks = fraction * powerOfTen(syntax.scale - digits);
  }
  const whole = (dateAt(start) * 86_400 + second) * powerOfTen(syntax.scale);
  return abs(whole) + ticks <= f64.MAX_SAFE_INTEGER ? whole + ticks : NaN;
}

/** How many bytes the cells span. No text is longer once it is decoded. */
export function measureTexts(cells: Cells): f64 {
  let total: u64 = 0;
  for (let row = 0; row < cells.rows; row++) {
    const cell = changetype<Cell>(cells.first + row * cells.stride);
    if (cell.kind != ABSENT) total += cell.end - cell.start;
  }
  return <f64>total;
}

/** Appends the texts from `row` on, and returns the first row that has to be decoded. */
export function copyTexts(cells: Cells, row: i32, offsets: usize, bytes: usize): i32 {
  for (let end = load<u32>(offsets + 4 * row); row < cells.rows; row++) {
    const cell = changetype<Cell>(cells.first + row * cells.stride);
    if (cell.kind == PLAIN) {
      copyShort(bytes + end, cells.text + cell.start, cell.end - cell.start);
      end += cell.end - cell.start;
    } else if (cell.kind == ABSENT) clearBit(cells.validity, row);
    else break;
    store<u32>(offsets + 4 * row, end, 4);
  }
  return row;
}
