import { claimHeap } from "../../data/heap.js";
import { arrayOf, BOOLEAN, INT, mapOf, STRING } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { checkLength, codePointCount, excerpt } from "../characters.js";
import { form, overloaded, type Prepared, prepared, remembering, scalar, warningOnce } from "../define.js";
import type { FunctionContext, Implementation, ScalarFunction } from "../definition.js";
import { count, optional, text } from "../parameters.js";
import { compileJavaRegex, type JavaRegex } from "../patterns/java-regex.js";
import { distinctEntries } from "../value-map.js";

function compiler(context: FunctionContext): (pattern: string) => JavaRegex | null {
  const warn = warningOnce(context);
  return remembering((pattern) => {
    const compiled = compileJavaRegex(pattern);
    if (!compiled) warn(`${excerpt(pattern)} is not a valid regular expression, so it matches nothing.`);
    return compiled;
  });
}

/** For a function of a text, a pattern and perhaps one more value. An invalid pattern is no error in Flink. */
function searching(
  run: (source: string, pattern: JavaRegex, extra: never) => Value,
  ifInvalid: Value = null,
): Prepared {
  return prepared((_call, context) => {
    const compile = compiler(context);
    return (source: string, pattern: string, extra: never) => {
      const compiled = compile(pattern);
      if (!compiled) return ifInvalid;
      compiled.regex.lastIndex = 0;
      return run(source, compiled, extra);
    };
  });
}

function extract(source: string, { regex, groups }: JavaRegex, group: number = 0): Value {
  return regex.exec(source)?.[groups[group]] ?? null;
}

function extractAll(source: string, { regex, groups }: JavaRegex, group: number = 1): Value {
  if (groups[group] === undefined) return null;
  return Array.from(source.matchAll(regex), (match) => match[groups[group]] ?? null);
}

function replace(source: string, { regex }: JavaRegex, replacement: string): Value {
  let [inserted, checked] = [0, 0];
  const result = source.replace(regex, () => {
    if ((inserted += replacement.length) > 2 * checked) checked = checkLength(inserted);
    return replacement;
  });
  checkLength(inserted);
  return result;
}

function position(source: string, { regex }: JavaRegex): Value {
  const offset = source.search(regex);
  return offset < 0 ? 0 : codePointCount(source.slice(0, offset)) + 1;
}

/** Like Java's `split`: groups add nothing, and an empty match at the start does not cut. */
function split(source: string, { regex }: JavaRegex, limit: number): string[] {
  const parts: string[] = [];
  let start = 0;
  for (const { index, 0: separator } of source.matchAll(regex)) {
    if (parts.length === limit - 1) break;
    if (index + separator.length > 0) parts.push(source.slice(start, index));
    start = index + separator.length;
  }
  return [...parts, source.slice(start)];
}

/** The arrays that an entry passes through on its way into the map. */
const ENTRY_BYTES = 400;

function stringToMap(context: FunctionContext): Implementation {
  const compile = compiler(context);
  return (source: string, betweenEntries: string = ",", afterKey: string = "=") => {
    const [outer, inner] = [compile(betweenEntries), compile(afterKey)];
    if (!outer || !inner) return null;
    const entries = split(source, outer, Infinity);
    while (entries.at(-1) === "") entries.pop();
    claimHeap(ENTRY_BYTES * entries.length);
    return distinctEntries(entries.map((entry) => split(entry, inner, 2)).map(([key, value]) => [key, value ?? null]));
  };
}

const cutsText = true;

export const regexes: readonly ScalarFunction[] = [
  scalar(
    "REGEXP",
    [text, text],
    BOOLEAN,
    searching((source, { regex }) => regex.test(source), false),
  ),
  scalar(
    "REGEXP_COUNT",
    [text, text],
    INT,
    searching((source, { regex }) => source.match(regex)?.length ?? 0),
    { cutsText },
  ),
  scalar("REGEXP_EXTRACT", [text, text, optional(count)], STRING, searching(extract)),
  scalar("REGEXP_EXTRACT_ALL", [text, text, optional(count)], arrayOf(STRING), searching(extractAll), { cutsText }),
  scalar("REGEXP_INSTR", [text, text], INT, searching(position)),
  scalar("REGEXP_REPLACE", [text, text, text], STRING, searching(replace), { cutsText }),
  scalar("REGEXP_SUBSTR", [text, text], STRING, searching(extract)),
  overloaded(
    "STR_TO_MAP",
    [[text], [text, text, text]].map((takes) =>
      form(
        takes,
        mapOf(STRING, STRING),
        prepared((_call, context) => stringToMap(context)),
      ),
    ),
    { cutsText },
  ),
];
