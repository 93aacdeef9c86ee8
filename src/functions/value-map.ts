import type { Value } from "../data/value.js";

export type Entry = readonly [key: Value, value: Value];

/** A stand-in that `Map` and `Set` treat as equal exactly when two values of one type are not distinct. */
export function keyOf(value: Value): unknown {
  return typeof value === "object" && value !== null ? spell(value) : value;
}

function spell(value: Value): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Uint8Array) return `<${Buffer.from(value).toString("hex")}>`;
  return typeof value === "object" && value !== null ? `[${value.map(spell).join()}]` : String(value);
}

export function distinctValues(values: readonly Value[]): Value[] {
  return [...new Map(values.map((value) => [keyOf(value), value])).values()];
}

/** One entry per key, where the key first appears. Unless `merge` says otherwise, the last value wins. */
export function distinctEntries(
  entries: readonly Entry[],
  merge: (earlier: Value, later: Value) => Value = (_, later) => later,
): Entry[] {
  const byKey = new Map<unknown, Entry>();
  for (const entry of entries) {
    const key = keyOf(entry[0]);
    const earlier = byKey.get(key);
    byKey.set(key, earlier ? [entry[0], merge(earlier[1], entry[1])] : entry);
  }
  return [...byKey.values()];
}
