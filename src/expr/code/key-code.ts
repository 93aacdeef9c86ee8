/** Code that hashes, matches and orders keys. It agrees with `data/hash.ts` and `compareValues`. */
import { hasEntries } from "../../data/compare.js";
import { NULL_FOLD } from "../../data/hash.js";
import { storageOf } from "../../data/types.js";
import type { FunctionWriter } from "./function-writer.js";
import { anyNull, NEVER, type Operand, signedRange, spanArguments, unlessNull, within } from "./operand.js";

export function hashKeys(writer: FunctionWriter, keys: readonly Operand[]): string {
  const mixIn = (hash: string, key: Operand): string =>
    writer.constant(`mix(${hash}, ${unlessNull(key.isNull, fold(writer, key), String(NULL_FOLD))})`, "hash");
  return keys.reduce(mixIn, "0");
}

/**
 * A key in the form that `equalKeys` and `order` need: with the entries of any map in it sorted, and with U+FFFD for a
 * lone surrogate, as in stored text.
 */
export function asKey(writer: FunctionWriter, key: Operand): Operand {
  if (storageOf(key.type) === "text" && !key.span) return { ...key, value: `${key.value}.toWellFormed()` };
  return hasEntries(key.type) ? { ...key, value: `inKeyOrder(${key.value}, ${writer.bind(key.type, "type")})` } : key;
}

/** Equality as grouping sees it: NULL equals NULL, and NaN equals NaN. */
export function equalKeys(a: Operand, b: Operand): string {
  const eitherNull = anyNull([a, b]);
  const equal = equalValues(a, b);
  return eitherNull === NEVER ? equal : `(${eitherNull} ? ${a.isNull} && ${b.isNull} : ${equal})`;
}

/** Gives a negative number, zero or a positive number for two values that are not NULL. */
export function order(a: Operand, b: Operand): string {
  if (a.span && b.span) return `compareBytes(${spanArguments(a.span)}, ${spanArguments(b.span)})`;
  if (storageOf(a.type) !== "exact") return `compareValues(${a.value}, ${b.value})`;
  return `(${a.value} < ${b.value} ? -1 : ${a.value} > ${b.value} ? 1 : 0)`;
}

function equalValues(a: Operand, b: Operand): string {
  if (a.span && b.span) return `equalBytes(${spanArguments(a.span)}, ${spanArguments(b.span)})`;
  const isPrimitive = ["boolean", "exact", "text"].includes(storageOf(a.type));
  return isPrimitive ? `(${a.value} === ${b.value})` : `(compareValues(${a.value}, ${b.value}) === 0)`;
}

/** A view of a span's bytes, to read them a word at a time, if they are the same array throughout a call. */
export function viewOfSpan(writer: FunctionWriter, { span, stored, coded }: Operand): string | undefined {
  const isFixed = span !== undefined && (stored !== undefined || coded?.small === false);
  return isFixed ? writer.hoist(`viewOf(${span.bytes})`, "view") : undefined;
}

function fold(writer: FunctionWriter, key: Operand): string {
  const { type, value, range, span, coded } = key;
  if (coded?.small === true) return `${writer.hoist(`foldDictionary(${coded.dictionary})`, "folds")}[${coded.code}]`;
  if (span !== undefined) {
    const view = viewOfSpan(writer, key);
    return view === undefined ? `foldBytes(${spanArguments(span)})` : `foldViewed(${view}, ${span.start}, ${span.end})`;
  }
  switch (storageOf(type)) {
    case "boolean":
      return `(${value} ? 1 : 0)`;
    case "exact":
      return within(range, signedRange(32)) ? value : `foldExact(${value})`;
    case "floating":
      return `foldDouble(${value})`;
    default:
      return `foldValue(${value}, ${writer.bind(type, "type")})`;
  }
}
