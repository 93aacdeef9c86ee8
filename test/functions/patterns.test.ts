import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, printJson } from "../../src/functions/json/document.js";
import { compileJavaRegex } from "../../src/functions/patterns/java-regex.js";
import { compileLike } from "../../src/functions/patterns/like.js";

const seeded = { seed: 1, numRuns: 3000 };
const stringOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });

test("LIKE agrees with the regular expression that it stands for", () => {
  fc.assert(
    fc.property(stringOf("a", "b", "😀", "\n"), stringOf("a", "b", "😀", "%", "_"), (text, pattern) => {
      const regex = new RegExp(`^${pattern.replaceAll("%", ".*").replaceAll("_", ".")}$`, "su");
      expect(compileLike(pattern)(text)).toBe(regex.test(text));
    }),
    seeded,
  );
});

test("LIKE settles a pattern that backtracking never would", () => {
  expect(compileLike(`${"%a_".repeat(200)}%b`)("a".repeat(10_000))).toBe(false);
});

// Java 17 gave these results for `replaceAll("#")`.
test.each([
  ["^", "a😀", "#a😀"],
  ["$", "😀a", "😀a#"],
  ["(?m)$", "😀\r\na", "😀#\r\na#"],
  ["(?i)\\p{Lu}++", "a.A", "#.#"],
  ["(a(?i)a)a", "aAa aAA", "# aAA"],
  ["(?i)*", "a", undefined],
  ["[b-a]", "a", undefined],
  ["a)", "a", undefined],
])("the Java pattern %j turns %j into %j", (pattern, text, expected) => {
  const regex = compileJavaRegex(pattern)?.regex;
  expect(regex && text.replace(regex, "#")).toBe(expected);
});

test("the JSON parser accepts what JSON.parse accepts, and reads the same", () => {
  const fragments = stringOf("[", "]", "{", "}", ",", ":", '"', '"a"', "\\", "1", "0", ".", "-", "null", " ");
  const parseNatively = (text: string) => {
    try {
      return JSON.stringify(JSON.parse(text), (_key, value) =>
        value?.constructor === Object
          ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
          : value,
      );
    } catch {
      return undefined;
    }
  };
  fc.assert(
    fc.property(fc.oneof(fragments, fc.json()), (text) => {
      const root = parseJson(text);
      expect(root === undefined ? undefined : (parseNatively(printJson(root)) ?? "unreadable")).toBe(
        parseNatively(text),
      );
    }),
    seeded,
  );
});
