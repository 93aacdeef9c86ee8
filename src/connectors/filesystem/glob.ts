import { existsSync, lstatSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { SqlError } from "../../common/errors.js";
import { nameTest } from "../name-pattern.js";

export interface GlobMatches {
  /** The part of the pattern that exists as it is written. */
  readonly base: string;
  /** The names that lead from there to each match. None lies inside another. */
  readonly matches: readonly (readonly string[])[];
}

const WILDCARD = /[*?]|\[.+\]|\{.*,.*\}/;

/** Knows `*`, `?`, `[a-z]`, `{a,b}` and `**`. Gives `undefined` for a path that has none of them. */
export function expandGlob(pattern: string, namesIn: (directory: string) => string[]): GlobMatches | undefined {
  let base = pattern;
  while (!existsSync(base) && base !== dirname(base)) base = dirname(base);
  const parts = relative(base, pattern).split(sep);
  if (!parts.some((part) => WILDCARD.test(part))) return undefined;
  const tests = parts.map((part) => nameTest(patternOf(part), `The glob '${part}'`));
  const matches: string[][] = [];
  // `reached` holds each number of parts that the names can have matched.
  const visit = (names: string[], reached: Set<number>): void => {
    for (const at of reached) if (parts[at] === "**") reached.add(at + 1);
    const path = join(base, ...names);
    if (reached.has(parts.length)) return void matches.push(names);
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
    for (const name of namesIn(path)) {
      const next = [...reached].flatMap((at) => {
        if (parts[at] !== "**") return tests[at](name) ? [at + 1] : [];
        // Links could lead in circles.
        return lstatSync(join(path, name), { throwIfNoEntry: false })?.isDirectory() ? [at] : [];
      });
      if (next.length > 0) visit([...names, name], new Set(next));
    }
  };
  visit([], new Set([0]));
  return { base, matches };
}

function patternOf(part: string): RegExp {
  try {
    return new RegExp(`^${translate(part)}$`, "su");
  } catch {
    throw new SqlError(`'${part}' is not a valid glob.`);
  }
}

function translate(part: string): string {
  return part.replace(/\*+|\[[^\]]+\]|\{[^{}]*,[^{}]*\}|[?\\^$.+()[\]{}|]/g, (token) => {
    if (token.startsWith("*")) return ".*";
    if (token.length === 1) return token === "?" ? "." : `\\${token}`;
    const inner = token.slice(1, -1);
    if (token.startsWith("{")) return `(?:${inner.split(",").map(translate).join("|")})`;
    return `[${inner.replace(/^!/, "^").replace(/[\\[]/g, "\\$&")}]`;
  });
}
