import type { Heap } from "./kernels/heap.js";

/** Three bytes give at most 64. */
const MAX_EXPANSION = 22;

/** Decompresses a raw block that should give `size` bytes. The result lies in the heap. */
export function snappy(input: Uint8Array, size: number, heap: Heap): Uint8Array {
  if (size > MAX_EXPANSION * input.length) throw new RangeError("a Snappy block is shorter than it claims");
  const output = heap.allocate(size);
  if (heap.kernels.decompressSnappy(heap.place(input), input.length, output, size)) return heap.view(output, size);
  throw new RangeError("a block is not valid Snappy");
}

/** The size that a block says it gives. */
export function snappySize(input: Uint8Array): number {
  let size = 0;
  for (let at = 0; at < Math.min(5, input.length); at++) {
    size += (input[at] & 0x7f) * 128 ** at;
    if (input[at] < 0x80) break;
  }
  return size;
}
