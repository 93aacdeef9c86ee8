import type { Column } from "../../../data/batch.js";
import { type Heap, withHeap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";
import { bitWidthOf, decodeHybrid, isOneRun } from "./hybrid.js";
import { type PageReading, pagesOf } from "./pages.js";
import type { LeafNode } from "./schema-tree.js";
import { ValueCollector } from "./value-collector.js";

export interface StoredChunk extends PageReading {
  readonly entries: number;
  readonly byteLength: number;
  readInto(target: Uint8Array): void;
}

/** A column chunk as it is stored: levels for every entry, and values for those that are not NULL. */
export interface DecodedChunk {
  readonly entries: number;
  /** `null` if every entry has a value. */
  readonly definitions: Int32Array | null;
  /** `null` outside lists. */
  readonly repetitions: Int32Array | null;
  readonly values: Column;
}

export function decodeChunk(chunk: StoredChunk, leaf: LeafNode): DecodedChunk {
  return withHeap((heap) => {
    const { entries, byteLength } = chunk;
    const bytes = heap.view(heap.allocate(byteLength), byteLength);
    chunk.readInto(bytes);
    const repetitions = new Levels(heap, entries, leaf.repeated);
    const definitions = new Levels(heap, entries, leaf.defined);
    const values = new ValueCollector(heap, leaf, entries);
    const { top } = heap;
    let done = 0;
    for (const page of pagesOf(bytes, chunk, leaf, heap)) {
      if (page.kind === "dictionary") values.setDictionary(page.values, page.count);
      else {
        const end = done + page.count;
        if (!(end >= done && end <= entries)) throw new RangeError("its pages hold more values than the footer says");
        repetitions.add(page.repetitions, done, end);
        const present = definitions.add(page.definitions, done, end);
        if (present > 0) values.add(page, present);
        if ((done = end) === entries) break;
      }
      heap.top = top;
    }
    if (done < entries) throw new RangeError("its pages hold fewer values than the footer says");
    return {
      entries,
      definitions: definitions.varied ? definitions.take() : null,
      repetitions: leaf.repeated > 0 ? repetitions.take() : null,
      values: values.finish(),
    };
  });
}

/** The levels of a chunk. They are not written out while all are the highest, as in a column without NULLs. */
class Levels {
  varied = false;
  private readonly address: Address;
  private readonly levels: Int32Array;

  constructor(
    private readonly heap: Heap,
    entries: number,
    private readonly highest: number,
  ) {
    const length = highest > 0 ? entries : 0;
    this.address = heap.allocate(4 * length);
    this.levels = new Int32Array(heap.bytes.buffer, this.address, length);
  }

  /** Returns how many of the page's levels are the highest. */
  add(page: Uint8Array, start: number, end: number): number {
    const { levels, highest } = this;
    if (highest === 0 || (!this.varied && isOneRun(page, highest, end - start))) return end - start;
    if (!this.varied) levels.fill(highest, 0, start);
    this.varied = true;
    decodeHybrid(this.heap, page, bitWidthOf(highest), this.address + 4 * start, end - start);
    const count = end - start;
    if (this.heap.kernels.greatestWord(this.address + 4 * start, count) > highest) {
      throw new RangeError("a level is deeper than its column");
    }
    return this.heap.kernels.markLevel(this.address + 4 * start, count, highest, this.heap.allocate(count / 8));
  }

  take(): Int32Array {
    return this.varied
      ? this.heap.take(Int32Array, this.address, this.levels.length)
      : new Int32Array(this.levels.length).fill(this.highest);
  }
}
