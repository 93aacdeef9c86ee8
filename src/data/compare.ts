import { itemTypeOf, type SqlType } from "./types.js";
import type { Value } from "./value.js";

/**
 * The total order of sorting, grouping, MIN and MAX over two values of one type: NULL is lowest, NaN is highest and
 * equals itself, text goes by code point, and nested values go item by item.
 */
export function compareValues(a: Value, b: Value): number {
  if (a === b) return 0;
  if (a === null) return -1;
  if (b === null) return 1;
  if (typeof a === "string") return compareText(a, b as string);
  if (a instanceof Uint8Array) return compareBytes(a, 0, a.length, b as Uint8Array, 0, (b as Uint8Array).length);
  if (typeof a === "object") return compareItems(a, b as readonly Value[]);
  if ((a as number) < (b as number)) return -1;
  if ((a as number) > (b as number)) return 1;
  return Number(a !== a) - Number(b !== b);
}

/** `compareValues` for a type that may hold maps, the order of whose entries means nothing. */
export function comparerOf(type: SqlType): (a: Value, b: Value) => number {
  return hasEntries(type) ? (a, b) => compareValues(inKeyOrder(a, type), inKeyOrder(b, type)) : compareValues;
}

/** The value with the entries of each map or multiset sorted, so that equal values look alike. */
export function inKeyOrder(value: Value, type: SqlType): Value {
  if (value === null || !hasEntries(type)) return value;
  const parts = value as readonly Value[];
  if (type.kind === "ROW") return parts.map((field, index) => inKeyOrder(field, type.fields[index].type));
  const itemType = itemTypeOf(type);
  const items = parts.map((item) => inKeyOrder(item, itemType));
  return type.kind === "ARRAY" ? items : items.sort(compareValues);
}

export function hasEntries(type: SqlType): boolean {
  if (type.kind === "ROW") return type.fields.some((field) => hasEntries(field.type));
  return type.kind === "ARRAY" ? hasEntries(type.element) : type.kind === "MAP" || type.kind === "MULTISET";
}

function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    // Whole code points, since UTF-16 units put the supplementary planes before U+E000.
    if (a.charCodeAt(index) !== b.charCodeAt(index)) return a.codePointAt(index)! - b.codePointAt(index)!;
  }
  return a.length - b.length;
}

export function compareBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  const shared = Math.min(aEnd - aStart, bEnd - bStart);
  for (let index = 0; index < shared; index++) {
    const difference = a[aStart + index] - b[bStart + index];
    if (difference !== 0) return difference;
  }
  return aEnd - aStart - (bEnd - bStart);
}

export function equalBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): boolean {
  if (aEnd - aStart !== bEnd - bStart) return false;
  while (aStart < aEnd) if (a[aStart++] !== b[bStart++]) return false;
  return true;
}

function compareItems(a: readonly Value[], b: readonly Value[]): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    const order = compareValues(a[index], b[index]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}
