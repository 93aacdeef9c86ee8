import { getHeapStatistics } from "node:v8";
import { collectGarbage } from "../common/collect-garbage.js";
import { formatSize } from "../common/format-size.js";
import { MemoryError } from "./memory.js";
import type { Value } from "./value.js";

/** What a value costs as an item of an array, an entry of a map, or a piece of a string that is being joined. */
const ENTRY_BYTES = 48;
const VIEW_BYTES = 112;

/** A generous estimate of what it takes to keep a value on the JavaScript heap. */
export function heapBytesOf(value: Value): number {
  if (typeof value === "string") return 2 * ENTRY_BYTES + 2 * value.length;
  if (typeof value !== "object" || value === null) return ENTRY_BYTES;
  if (value instanceof Uint8Array) return VIEW_BYTES + value.length;
  return value.reduce<number>((bytes, item) => bytes + heapBytesOf(item), ENTRY_BYTES);
}

/** V8 reports a limit that includes the young generation, in which nothing can be kept. */
const YOUNG_GENERATION_BYTES = 48 * 2 ** 20;

/** Of the calling thread. What is used includes garbage. */
export function heapUse(): { readonly usedBytes: number; readonly limitBytes: number } {
  const { used_heap_size: usedBytes, heap_size_limit: limit } = getHeapStatistics();
  return { usedBytes, limitBytes: Math.max(limit - YOUNG_GENERATION_BYTES, limit / 4) };
}

export class HeapError extends MemoryError {}

const FULL_SHARE = 0.7;
/** For one large array or map, which needs its old and its new storage at once when it grows. */
export const FULL_SHARE_OF_ONE_VALUE = 1 / 3;
/** Room for garbage, which keeps collections apart. */
const GARBAGE_SHARE = 0.1;

/**
 * For code that keeps more and more on the heap to call between its steps. V8 may end the whole process at its limit,
 * so this throws before. `advice` is whole sentences.
 */
export function ensureHeapRoom(advice: string, fullShare = FULL_SHARE, comingBytes = 0): void {
  const before = heapUse();
  if (before.usedBytes + comingBytes <= (fullShare + GARBAGE_SHARE) * before.limitBytes) return;
  collectGarbage();
  const { usedBytes, limitBytes } = heapUse();
  if (usedBytes + comingBytes <= fullShare * limitBytes) return;
  const use = `${formatSize(usedBytes)} of ${formatSize(limitBytes)} are in use`;
  const need = comingBytes < CHECK_STEP_BYTES ? "" : `, and the next step may need ${formatSize(comingBytes)}`;
  throw new HeapError(heapMessage(`has too little room left (${use}${need})`, advice));
}

/** What a character may come to cost: in a few copies of its text, as `\u0001` in those, or as a string of its own. */
export const HEAP_BYTES_PER_CHARACTER = { copied: 8, escaped: 32, cut: 80 } as const;
/** The same for an item of a collection. */
export const HEAP_BYTES_PER_ITEM = 64;

const CHECK_STEP_BYTES = 2 ** 20;
/** A little more than `FULL_SHARE`, so that a check with advice of its own comes first. */
const CLAIMABLE_SHARE = 0.72;
const CLAIM_ADVICE = "It has to hold each row's values whole, and what a function makes of them.";

let uncheckedBytes = 0;

/** To be called before a value of about this size is made. Small claims are added up, and cost no more than that. */
export function claimHeap(bytes: number, advice = CLAIM_ADVICE): void {
  if ((uncheckedBytes += bytes) < CHECK_STEP_BYTES) return;
  uncheckedBytes = 0;
  ensureHeapRoom(advice, CLAIMABLE_SHARE, bytes);
}

/** Small statements must not add up to a check, as they are not what fills the calling program's heap. */
export function forgetHeapClaims(): void {
  uncheckedBytes = 0;
}

export function heapMessage(state: string, advice: string): string {
  return `The JavaScript heap ${state}. ${advice} Node's --max-old-space-size sets the heap's size.`;
}
