import { DataError, type Position, SqlError } from "../../common/errors.js";
import { countBits, lowestBit } from "../../data/bits.js";
import { sameBytes, viewOf } from "../../data/byte-views.js";
import { compareBytes, compareValues, equalBytes, inKeyOrder } from "../../data/compare.js";
import { rankDictionary } from "../../data/dictionaries.js";
import { foldBytes, foldDictionary, foldDouble, foldExact, foldValue, foldViewed, mix } from "../../data/hash.js";
import { readValue, readWide } from "../../data/read.js";
import { decodeUtf8, encodeUtf8 } from "../../data/utf8.js";
import { toBeCopied, toBeCut } from "../../functions/characters.js";

/** The functions that generated code may call by name. */
export const support = {
  compareBytes,
  compareValues,
  countBits,
  decodeUtf8,
  encodeUtf8,
  equalBytes,
  foldBytes,
  foldDictionary,
  foldDouble,
  foldExact,
  foldValue,
  foldViewed,
  inKeyOrder,
  located,
  lowestBit,
  mix,
  rankDictionary,
  readValue,
  readWide,
  sameBytes,
  skipCodePoints,
  toBeCopied,
  toBeCut,
  viewOf,
};

const TOO_LARGE = /^(Invalid (string|array|typed array) length|Maximum call stack size|(Map|Set) maximum size)/;

/** Points an error at the call that raised it. */
export function located(error: unknown, position: Position | undefined): unknown {
  if (error instanceof DataError && error.position === undefined) return new DataError(error.message, position);
  if (error instanceof SqlError && error.position === undefined) return new SqlError(error.message, position);
  // These are how V8 refuses a text, an array or a pattern that is too large for it.
  if (error instanceof RangeError && TOO_LARGE.test(error.message)) {
    return new DataError("A value is too large for this function.", position);
  }
  if (error instanceof SyntaxError && error.message.startsWith("Invalid regular expression")) {
    return new DataError("The pattern is too large.", position);
  }
  return error;
}

/** The position `count` code points after `start` in UTF-8, or `end` if there are fewer. */
function skipCodePoints(bytes: Uint8Array, start: number, end: number, count: number): number {
  let at = start;
  for (let skipped = 0; skipped < count && at < end; skipped++) {
    at++;
    while (at < end && (bytes[at] & 0xc0) === 0x80) at++;
  }
  return at;
}
