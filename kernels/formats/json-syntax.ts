/** Checks JSON in a text that ends with a line break. Each `skip…` returns the end, or 0 where it has any doubt. */
import { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, CR } from "../../src/connectors/formats/text/characters";
import { LF, MINUS, OPEN_BRACE, OPEN_BRACKET, PLUS, POINT } from "../../src/connectors/formats/text/characters";
import { QUOTE, SPACE, TAB, ZERO } from "../../src/connectors/formats/text/characters";
import { byteAt, isDigit } from "./bytes";

/** Four letters, as one little-endian load gives them. */
export const NULL: u32 = 0x6c6c756e;
export const TRUE: u32 = 0x65757274;
export const FALS: u32 = 0x736c6166;
export const LETTER_E = 0x65;
const LETTER_U = 0x75;
const LOWER_CASE = 0x20;

const STOPS = memory.data<u8>([1, 0, <u8>QUOTE, 0, 0, 0, 0, 0, 0, 0, <u8>LF, 0, <u8>BACKSLASH, <u8>CR, 0, 0], 16);
const LOW_HALVES = memory.data<u32>([0x0f0f0f0f, 0x0f0f0f0f, 0x0f0f0f0f, 0x0f0f0f0f], 16);

export const MAX_DEPTH = 32;

export function skipSpace(at: usize): usize {
  while (byteAt(at) <= SPACE && (byteAt(at) == SPACE || byteAt(at) == TAB)) at++;
  return at;
}

/** The first quote, backslash or line break from `at` on. */
export function skipPlainText(at: usize): usize {
  let stops = stopsIn(at);
  if (stops != 0) return at + ctz(stops);
  // A text that fills one vector is often much longer.
  for (at += 16; (stops = stopsIn(at) | (stopsIn(at + 16) << 16)) == 0;) at += 32;
  return at + ctz(stops);
}

/** Those four bytes differ in their low halves, so one look-up says which of them each byte would have to be. */
function stopsIn(at: usize): i32 {
  const bytes = v128.load(at);
  return i8x16.bitmask(i8x16.eq(bytes, i8x16.swizzle(v128.load(STOPS), v128.and(bytes, v128.load(LOW_HALVES)))));
}

/** Goes from inside a string to after its closing quote. */
export function skipRestOfString(from: usize): usize {
  let at = skipPlainText(from);
  while (byteAt(at) == BACKSLASH && isEscape(at + 1)) at = skipPlainText(at + 2);
  return byteAt(at) == QUOTE ? at + 1 : 0;
}

function isEscape(at: usize): bool {
  const letter = byteAt(at);
  if (letter == LETTER_U) return isHex(at + 1) && isHex(at + 2) && isHex(at + 3) && isHex(at + 4);
  // "\/bfnrt
  return v128.any_true(i16x8.eq(i16x8.splat(<i16>letter), i16x8(0x22, 0x5c, 0x2f, 0x62, 0x66, 0x6e, 0x72, 0x74)));
}

function isHex(at: usize): bool {
  return isDigit(byteAt(at)) || <u32>((byteAt(at) | LOWER_CASE) - 0x61) < 6;
}

export function skipValue(at: usize, depth: i32): usize {
  const first = byteAt(at);
  if (first == QUOTE) return skipRestOfString(at + 1);
  if (first == MINUS || isDigit(first)) return skipNumber(at);
  if (first == OPEN_BRACE || first == OPEN_BRACKET) return depth < MAX_DEPTH ? skipNested(at, depth + 1) : 0;
  const word = load<u32>(at);
  if (word == NULL || word == TRUE) return at + 4;
  return word == FALS && byteAt(at + 4) == LETTER_E ? at + 5 : 0;
}

function skipNested(start: usize, depth: i32): usize {
  const close = byteAt(start) == OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
  let at = skipSpace(start + 1);
  if (byteAt(at) == close) return at + 1;
  for (; at != 0; at = skipSeparator(at, COMMA)) {
    if (close == CLOSE_BRACE) {
      if (byteAt(at) != QUOTE || (at = skipRestOfString(at + 1)) == 0 || (at = skipSeparator(at, COLON)) == 0) break;
    }
    if ((at = skipValue(at, depth)) == 0) break;
    if (byteAt((at = skipSpace(at))) == close) return at + 1;
  }
  return 0;
}

/** Skips the spaces on both sides too. */
export function skipSeparator(at: usize, separator: i32): usize {
  if (byteAt(at) != separator && byteAt((at = skipSpace(at))) != separator) return 0;
  return byteAt(at + 1) > SPACE ? at + 1 : skipSpace(at + 1);
}

function skipNumber(at: usize): usize {
  if (byteAt(at) == MINUS) at++;
  if ((at = byteAt(at) == ZERO ? at + 1 : skipDigits(at)) == 0) return 0;
  if (byteAt(at) == POINT && (at = skipDigits(at + 1)) == 0) return 0;
  if ((byteAt(at) | LOWER_CASE) != LETTER_E) return at;
  return skipDigits(byteAt(at + 1) == PLUS || byteAt(at + 1) == MINUS ? at + 2 : at + 1);
}

/** At least one. Counting them in a vector spares a branch that no processor could predict. */
export function skipDigits(from: usize): usize {
  let at = from;
  let digits: i32;
  do {
    // Digits become the ten lowest signed bytes.
    const shifted = i8x16.add(v128.load(at), i8x16.splat(<i8>(128 - ZERO)));
    digits = ctz(~i8x16.bitmask(i8x16.lt_s(shifted, i8x16.splat(-128 + 10))));
    at += digits;
  } while (digits == 16);
  return at == from ? 0 : at;
}
