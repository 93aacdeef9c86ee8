import { readFileSync } from "node:fs";
import { join } from "node:path";

/** What a real Flink answered, by route. scripts/flink/record-rest.ts records it. */
export const FLINK_ANSWERS = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures", "flink-rest.json"), "utf8"));

const ID = /^[\da-f]{32}$/;

function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  // Flink writes a number that it lacks as "NaN".
  return value === "NaN" ? "number" : typeof value === "string" && ID.test(value) ? "id" : typeof value;
}

/** The kinds of value at each path. All items of a list share a path, and so do the entries of a map by id. */
function kindsIn(value: unknown, path = "", found = new Map<string, Set<string>>()) {
  found.set(path, (found.get(path) ?? new Set()).add(kindOf(value)));
  for (const [key, item] of typeof value === "object" && value !== null ? Object.entries(value) : []) {
    kindsIn(item, `${path}.${Array.isArray(value) || ID.test(key) ? "*" : key}`, found);
  }
  return found;
}

/** The outermost of Flink's fields that our answer lacks, and those that it gives another type. */
export function differences(theirs: unknown, ours: unknown): string[] {
  const actual = kindsIn(ours);
  return [...kindsIn(theirs)].flatMap(([path, kinds]) => {
    const own = actual.get(path);
    const parent = actual.get(path.replace(/\.[^.]*$/, ""));
    if (own === undefined) return parent?.has("object") || parent?.has("array") ? [path.slice(1)] : [];
    const odd = [...own].filter((kind) => kind !== "null" && !kinds.has("null") && !kinds.has(kind));
    return odd.map((kind) => `${path.slice(1)} is ${kind}`);
  });
}
