import { DataError } from "../../common/errors.js";
import { viewOf } from "../../data/byte-views.js";
import type { Lease } from "../../data/memory.js";
import { NONE } from "./part.js";

export interface Chunk {
  readonly bytes: Uint8Array;
  readonly view: DataView;
}

const UNIT = 8;
/** A block's number is its chunk's, followed by so many bits for its place there in units. */
const PLACE_BITS = 17;
const PLACE_MASK = (1 << PLACE_BITS) - 1;
const MIN_CHUNK_BYTES = 256;
const MAX_CHUNK_BYTES = UNIT << PLACE_BITS;
const MAX_CHUNKS = 2 ** (31 - PLACE_BITS);

/** Sizes have four significant bits, so that freed blocks fit later ones. */
function unitsFor(length: number): number {
  const units = (length + UNIT - 1) >>> 3;
  const spare = Math.max(0, 28 - Math.clz32(units));
  return (((units - 1) >> spare) + 1) << spare;
}

function sizeClassOf(units: number): number {
  const spare = Math.max(0, 28 - Math.clz32(units));
  return 8 * spare + (units >> spare);
}

/** Blocks of bytes in chunks, so that growing copies nothing. A free block starts with the next free one of its size. */
export class Arena {
  usedBytes = 0;
  private readonly chunks: Chunk[] = [];
  private chunkBytes = 0;
  /** In the last chunk. */
  private unitsTaken = 0;
  private unitsLeft = 0;
  private readonly freeBySize = new Int32Array(sizeClassOf(2 ** 32 / UNIT) + 1).fill(NONE);

  constructor(private readonly memory: Lease) {}

  chunkOf(block: number): Chunk {
    return this.chunks[block >> PLACE_BITS];
  }

  startOf(block: number): number {
    return (block & PLACE_MASK) * UNIT;
  }

  allocate(length: number): number {
    const units = unitsFor(length);
    this.usedBytes += units * UNIT;
    const sizeClass = sizeClassOf(units);
    const free = this.freeBySize[sizeClass];
    if (free !== NONE) {
      this.freeBySize[sizeClass] = this.chunkOf(free).view.getInt32(this.startOf(free), true);
      return free;
    }
    if (units > this.unitsLeft) this.addChunk(units * UNIT);
    this.unitsLeft -= units;
    return ((this.chunks.length - 1) << PLACE_BITS) | ((this.unitsTaken += units) - units);
  }

  /** `length` is what the block was allocated for. */
  free(block: number, length: number): void {
    const units = unitsFor(length);
    const sizeClass = sizeClassOf(units);
    this.chunkOf(block).view.setInt32(this.startOf(block), this.freeBySize[sizeClass], true);
    this.freeBySize[sizeClass] = block;
    this.usedBytes -= units * UNIT;
  }

  /** A block larger than a chunk gets one to itself. */
  private addChunk(needed: number): void {
    if (this.chunks.length === MAX_CHUNKS) {
      throw new DataError(
        "One task cannot hold more than 16 GB of an operator's rows. Raise 'parallelism.default' or set 'table.exec.state.ttl'.",
      );
    }
    const length = Math.max(needed, Math.min(MAX_CHUNK_BYTES, MIN_CHUNK_BYTES + this.chunkBytes));
    const bytes = this.memory.allocate(Uint8Array, length);
    this.chunks.push({ bytes, view: viewOf(bytes) });
    this.chunkBytes += length;
    [this.unitsTaken, this.unitsLeft] = [0, length / UNIT];
  }
}
