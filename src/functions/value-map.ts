import { inKeyOrder } from "../data/compare.js";
import type { SqlType } from "../data/types.js";
import type { Value } from "../data/value.js";

export type Entry = readonly [key: Value, value: Value];

/**
 * A stand-in that `Map` and `Set` treat as equal exactly when two values of one type are not distinct. A value that
 * holds a map needs its `type` for that.
 */
export function keyOf(value: Value, type?: SqlType): unknown {
  if (typeof value !== "object" || value === null) return value;
  return spell(type === undefined ? value : inKeyOrder(value, type));
}

function spell(value: Value): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Uint8Array) return `<${Buffer.from(value).toString("hex")}>`;
  return typeof value === "object" && value !== null ? `[${value.map(spell).join()}]` : String(value);
}

export function distinctValues(values: readonly Value[], type: SqlType): Value[] {
  return [...new Map(values.map((value) => [keyOf(value, type), value])).values()];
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
