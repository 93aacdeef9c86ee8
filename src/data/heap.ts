import { getHeapStatistics } from "node:v8";
import type { Value } from "./value.js";

/** What a value costs as an item of an array, an entry of a map, or a piece of a string that is being joined. */
const ENTRY_BYTES = 48;
const VIEW_BYTES = 112;

/** A generous estimate of what it takes to keep a value on the JavaScript heap. */
export function heapBytesOf(value: Value): number {
  if (typeof value === "string") return 2 * ENTRY_BYTES + 2 * value.length;
  if (typeof value !== "object" || value === null) return ENTRY_BYTES;
  if (value instanceof Uint8Array) return VIEW_BYTES + value.length;
  return (value as readonly Value[]).reduce<number>((bytes, item) => bytes + heapBytesOf(item), ENTRY_BYTES);
}

/** V8 reports a limit that includes the young generation, in which nothing can be kept. */
const YOUNG_GENERATION_BYTES = 48 * 2 ** 20;

/** Of the calling thread. What is used includes garbage. */
export function heapUse(): { readonly usedBytes: number; readonly limitBytes: number } {
  const { used_heap_size: usedBytes, heap_size_limit: limit } = getHeapStatistics();
  return { usedBytes, limitBytes: Math.max(limit - YOUNG_GENERATION_BYTES, limit / 4) };
}
