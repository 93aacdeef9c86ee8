import { DataError } from "../../common/errors.js";
import { excerpt } from "../characters.js";

/** Flink's functions follow either Java's `DateTimeFormatter` or its older `SimpleDateFormat`. */
export type Dialect = "modern" | "legacy";

export type Token =
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "field"; readonly letter: string; readonly width: number }
  /** The brackets around a part that may be absent when parsing. */
  | { readonly kind: "open" | "close" };

const MAX_PATTERN_LENGTH = 10_000;

export function tokensOf(pattern: string, dialect: Dialect): Token[] {
  if (pattern.length > MAX_PATTERN_LENGTH) throw patternError(pattern, "it has more than 10,000 characters");
  return Array.from(pattern.matchAll(/'((?:[^']|'')*)'|([A-Za-z])\2*|./gsu), ([all, quoted, letter]): Token => {
    if (all === "'") throw patternError(pattern, "a quote is not closed");
    if (letter) return { kind: "field", letter, width: all.length };
    if (dialect === "modern" && (all === "[" || all === "]")) return { kind: all === "[" ? "open" : "close" };
    return { kind: "text", text: quoted === undefined ? all : quoted.replaceAll("''", "'") || "'" };
  });
}

export function patternError(pattern: string, problem: string): DataError {
  return new DataError(`Cannot use the date pattern ${excerpt(pattern)}: ${problem}.`);
}

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");

/** A month or weekday as a field of this width spells it. */
export function abbreviated(name: string, width: number, dialect: Dialect): string {
  return width < 4 ? name.slice(0, 3) : width === 5 && dialect === "modern" ? name[0] : name;
}
