import { equalBytes } from "../../data/compare.js";
import { parseDouble } from "../../data/text/numbers.js";
import {
  arrayOf,
  BOOLEAN,
  BYTES,
  INT,
  isInteger,
  isNumeric,
  isText,
  MAX_LENGTH,
  type SqlType,
  STRING,
  type StringType,
  varchar,
} from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { advance, checkJoinedLength, checkLength, codePointCount, sliceCodePoints } from "../characters.js";
import { commonType } from "../coercion.js";
import { form, overloaded, prepared, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import {
  anything,
  bytes,
  count,
  keyword,
  optional,
  type Parameter,
  repeated,
  text,
  textOrBytes,
} from "../parameters.js";
import { likeFirst, type Returns } from "../typing.js";

/** No longer than the first argument. */
const shortened = ([first]: readonly SqlType[]): SqlType => varchar((first as StringType).length);

function joinedType(types: readonly SqlType[]): SqlType {
  const parts = types as readonly StringType[];
  const length = parts.reduce((total, part) => total + part.length, 0);
  const [fixed, varying] = isText(parts[0]) ? (["CHAR", "VARCHAR"] as const) : (["BINARY", "VARBINARY"] as const);
  if (length >= MAX_LENGTH) return { kind: varying, length: MAX_LENGTH };
  return { kind: parts.every(({ kind }) => kind === fixed) ? fixed : varying, length };
}

/** Positions count from 1, or from the end if negative. */
function substring(source: string, from: number, length: number = Infinity): string | null {
  if (length < 0) return null;
  const start = from < 0 ? codePointCount(source) + from : Math.max(from - 1, 0);
  return start < 0 ? "" : sliceCodePoints(source, start, length);
}

function overlay(source: string, replacement: string, from: number, length = codePointCount(replacement)): string {
  if (from <= 0 || from > codePointCount(source)) return source;
  const start = advance(source, 0, from - 1);
  return source.slice(0, start) + replacement + (length > 0 ? source.slice(advance(source, start, length)) : "");
}

function position(needle: string, source: string, from: number = 1): number {
  if (needle === "") return 1;
  const offset = source.indexOf(needle, advance(source, 0, from - 1));
  return offset < 0 ? 0 : codePointCount(source.slice(0, offset)) + 1;
}

/** A negative `from` counts from the end and searches backwards. */
function instr(source: string, needle: string, from: number = 1, occurrence: number = 1): number | null {
  if (occurrence <= 0) return null;
  if (from === 0) return 0;
  if (from < 0) {
    const found = instr(reverse(source), reverse(needle), -from, occurrence)!;
    return found === 0 ? 0 : codePointCount(source) + 2 - found - codePointCount(needle);
  }
  if (needle === "") return 1;
  let offset = source.indexOf(needle, advance(source, 0, from - 1));
  for (let left = occurrence - 1; left > 0 && offset >= 0; left--) offset = source.indexOf(needle, offset + 1);
  return offset < 0 ? 0 : codePointCount(source.slice(0, offset)) + 1;
}

function reverse(source: string): string {
  return [...source].reverse().join("");
}

function trim(side: string, characters: string, source: string): string {
  const widthAt = (offset: number): number => (source.codePointAt(offset)! > 0xffff ? 2 : 1);
  const trims = (offset: number, width: number): boolean => characters.includes(source.slice(offset, offset + width));
  let [start, end] = [0, source.length];
  if (side !== "TRAILING") while (start < end && trims(start, widthAt(start))) start += widthAt(start);
  if (side !== "LEADING")
    while (start < end && trims(end - widthAt(end - 2), widthAt(end - 2))) end -= widthAt(end - 2);
  return source.slice(start, end);
}

function trimming(name: string, side: string, returns: Returns): ScalarFunction {
  return scalar(name, [text, optional(text)], returns, (source: string, characters: string = " ") =>
    trim(side, characters, source),
  );
}

function padding(name: string, join: (source: string, fill: string) => string): ScalarFunction {
  return scalar(name, [text, count, text], STRING, (source: string, length: number, pad: string) => {
    if (length < 0 || pad === "") return null;
    const missing = checkLength(length) - codePointCount(source);
    if (missing <= 0) return sliceCodePoints(source, 0, length);
    return join(source, sliceCodePoints(pad.repeat(Math.ceil(missing / codePointCount(pad))), 0, missing));
  });
}

function repeat(source: string, times: number): string {
  if (times <= 0 || source === "") return "";
  checkLength(source.length * times);
  return source.repeat(times);
}

function replace(source: string, sought: string, replacement: string): string {
  // In a replacement, JavaScript gives `$` a meaning.
  if (replacement.length <= sought.length && !replacement.includes("$")) return source.replaceAll(sought, replacement);
  const parts = sought === "" ? ["", ...source, ""] : source.split(sought);
  if (replacement.length > sought.length) checkLength((parts.length - 1) * replacement.length);
  return parts.length === 2 && source === "" ? replacement : parts.join(replacement);
}

function initcap(source: string): string {
  return source.replace(/[A-Za-z0-9]+/g, (word) => word[0].toUpperCase() + word.slice(1).toLowerCase());
}

function translate(source: string | null, from: string | null, to: string | null): string | null {
  if (source === null || from === null) return source;
  const [sought, replacements] = [[...from], [...(to ?? "")]];
  return source.replace(/./gsu, (character) => {
    const index = sought.indexOf(character);
    return index < 0 ? character : (replacements[index] ?? "");
  });
}

function split(source: string, separator: string): string[] {
  return separator === "" || source === "" ? [...source] : source.split(separator);
}

function splitIndex(source: string, separator: string | number, index: number): string | null {
  if (source === "") return null;
  if (separator === "") return source.split(/\s/)[index] ?? null;
  return source.split(typeof separator === "string" ? separator : String.fromCharCode(separator))[index] ?? null;
}

function concatSeparated(separator: string | null, ...parts: (string | null)[]): string | null {
  const present = parts.filter((part) => part !== null);
  return separator === null ? null : joinTexts(present, separator);
}

function holdsAt(whole: Uint8Array, start: number, part: Uint8Array): boolean {
  return part.length <= whole.length && equalBytes(whole, start, start + part.length, part, 0, part.length);
}

function choose(index: number | null, ...choices: Value[]): Value {
  return index === null ? null : (choices[index - 1] ?? null);
}

function joinPair(a: string, b: string): string {
  checkLength(a.length + b.length);
  return a + b;
}

function joinTexts(parts: readonly string[], separator: string): string {
  checkJoinedLength(parts, separator.length);
  return parts.join(separator);
}

function joinBytes(...parts: Uint8Array[]): Uint8Array {
  checkJoinedLength(parts);
  return new Uint8Array(Buffer.concat(parts));
}

/** Beside text, any other value is printed. */
const printed: Parameter = { ...anything, accept: ({ type }) => (isText(type) ? type : STRING) };

/** These take values of any type, and are false for NULL. */
function classifier(
  name: string,
  testsText: (source: string) => boolean,
  testsType: (type: SqlType) => boolean,
): ScalarFunction {
  const body = prepared(
    ({ args: [{ type }] }) =>
      (value: Value) =>
        value !== null && (typeof value === "string" ? testsText(value) : testsType(type)),
  );
  return scalar(name, [anything], BOOLEAN, body, { acceptsNulls: true });
}

const acceptsNulls = true;
const cutsText = true;

export const strings: readonly ScalarFunction[] = [
  overloaded(
    "||",
    [
      form([text, text], joinedType, joinPair),
      form([bytes, bytes], joinedType, joinBytes),
      form([text, printed], joinedType, joinPair),
      form([printed, text], joinedType, joinPair),
    ],
    { usage: "text || text or bytes || bytes" },
  ),
  overloaded("CONCAT", [
    form([text, repeated(text)], STRING, (...parts: string[]) => joinTexts(parts, "")),
    form([bytes, repeated(bytes)], BYTES, joinBytes),
  ]),
  scalar("CONCAT_WS", [text, repeated(text)], STRING, concatSeparated, { acceptsNulls }),
  scalar("CHAR_LENGTH", [text], INT, codePointCount, { aliases: ["CHARACTER_LENGTH"] }),
  scalar("UPPER", [text], likeFirst, (source: string) => source.toUpperCase()),
  scalar("LOWER", [text], likeFirst, (source: string) => source.toLowerCase()),
  scalar("INITCAP", [text], likeFirst, initcap, { cutsText }),
  scalar("REVERSE", [text], STRING, reverse, { cutsText }),
  scalar("SUBSTRING", [text, count, optional(count)], shortened, substring, {
    aliases: ["SUBSTR"],
    usage: "SUBSTRING(text FROM integer [FOR integer])",
  }),
  scalar("LEFT", [text, count], shortened, (source: string, length: number) => sliceCodePoints(source, 0, length)),
  scalar("RIGHT", [text, count], shortened, (source: string, length: number) =>
    source.slice(advance(source, 0, codePointCount(source) - length)),
  ),
  scalar(
    "OVERLAY",
    [text, text, count, optional(count)],
    (types) => shortened([joinedType(types.slice(0, 2))]),
    overlay,
    {
      usage: "OVERLAY(text PLACING text FROM integer [FOR integer])",
    },
  ),
  scalar("POSITION", [text, text, optional(count)], INT, position, { usage: "POSITION(text IN text [FROM integer])" }),
  scalar("LOCATE", [text, text, optional(count)], INT, position),
  scalar("INSTR", [text, text, optional(count), optional(count)], INT, instr, { cutsText }),
  scalar("TRIM", [keyword, text, text], (types) => shortened(types.slice(2)), trim, {
    usage: "TRIM([BOTH | LEADING | TRAILING] [text FROM] text)",
  }),
  trimming("LTRIM", "LEADING", shortened),
  trimming("RTRIM", "TRAILING", shortened),
  trimming("BTRIM", "BOTH", STRING),
  padding("LPAD", (source, fill) => fill + source),
  padding("RPAD", (source, fill) => source + fill),
  scalar("REPEAT", [text, count], STRING, repeat),
  scalar("REPLACE", [text, text, text], STRING, replace, { cutsText }),
  scalar("TRANSLATE", [text, text, text], STRING, translate, { acceptsNulls, cutsText, aliases: ["TRANSLATE3"] }),
  scalar("SPLIT", [text, text], arrayOf(STRING), split, { cutsText }),
  overloaded(
    "SPLIT_INDEX",
    [text, count].map((separator) => form([text, separator, count], STRING, splitIndex)),
    { cutsText },
  ),
  overloaded("STARTSWITH", [
    form([text, text], BOOLEAN, (source: string, start: string) => source.startsWith(start)),
    form([bytes, bytes], BOOLEAN, (source: Uint8Array, start: Uint8Array) => holdsAt(source, 0, start)),
  ]),
  overloaded("ENDSWITH", [
    form([text, text], BOOLEAN, (source: string, end: string) => source.endsWith(end)),
    form([bytes, bytes], BOOLEAN, (source: Uint8Array, end: Uint8Array) =>
      holdsAt(source, source.length - end.length, end),
    ),
  ]),
  classifier(
    "IS_ALPHA",
    (source) => /^\p{L}+$/u.test(source),
    () => false,
  ),
  classifier("IS_DIGIT", (source) => /^\p{Nd}+$/u.test(source), isInteger),
  classifier("IS_DECIMAL", (source) => parseDouble(source.trim()) !== undefined, isNumeric),
  scalar("ELT", [count, textOrBytes, repeated(textOrBytes)], (types) => commonType(types.slice(1)), choose, {
    acceptsNulls,
  }),
];
