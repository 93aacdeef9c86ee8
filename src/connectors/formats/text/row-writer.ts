import type { Batch } from "../../../data/batch.js";
import { checkedByteLength } from "../../../data/builders.js";
import { readValue } from "../../../data/read.js";
import { claimHeapForRow, readableSlices } from "../../../data/readable-slices.js";
import type { Field } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { type Heap, withHeap } from "../kernels/heap.js";
import { type RowTemplate, TemplateFiller } from "./row-template.js";

/** How a format writes a row. The function must not keep its argument, and a template must give the same text. */
export type RowSpeller = ((row: Value[]) => string) & { readonly template?: RowTemplate };

/** Row `i` is `bytes[offsets[i]]` up to `bytes[offsets[i + 1]]`. */
export interface WrittenRows {
  readonly bytes: Buffer;
  readonly offsets: Int32Array;
}

/** How much the kernel writes before its output is copied away. */
const RUN_BYTES = 256 * 1024;

export class RowWriter {
  private readonly filler: TemplateFiller | undefined;
  private readonly values: Value[] = [];
  private bytes = Buffer.alloc(0);
  private expectedRowBytes = 0;

  constructor(
    private readonly fields: readonly Field[],
    private readonly spell: RowSpeller,
    private readonly lineEnd: string,
  ) {
    this.filler = spell.template && new TemplateFiller(spell.template, lineEnd);
  }

  write(batch: Batch): WrittenRows {
    const { filler } = this;
    const offsets = new Int32Array(batch.length + 1);
    this.bytes = Buffer.allocUnsafeSlow(Math.min(2 ** 24, Math.ceil(1.125 * this.expectedRowBytes * batch.length)));
    if (filler !== undefined) withHeap((heap) => this.writeByTemplate(heap, filler, batch, offsets));
    else this.writePlainly(batch, offsets);
    this.expectedRowBytes = offsets[batch.length] / Math.max(1, batch.length);
    return { bytes: this.bytes.subarray(0, offsets[batch.length]), offsets };
  }

  private writeByTemplate(heap: Heap, filler: TemplateFiller, batch: Batch, offsets: Int32Array): void {
    const table = filler.place(heap, batch);
    const [ends, target] = [heap.allocate(offsets.byteLength), heap.allocate(RUN_BYTES + filler.fixedBytes)];
    for (let row = 0; row < batch.length; row++) {
      const start = (heap.words[ends / 4 + row] = offsets[row]);
      const stop = heap.kernels.writeRows(table, row, ends, target, target + RUN_BYTES);
      const end = heap.words[ends / 4 + stop] >>> 0;
      if (end > start) heap.bytes.copy(this.withRoom(start, end), start, target, target + end - start);
      for (; row < stop; row++) offsets[row + 1] = heap.words[ends / 4 + row + 1];
      if (row === batch.length) return;
      claimHeapForRow(batch, row);
      offsets[row + 1] = this.writeRow(batch, row, offsets[row]);
    }
  }

  private writePlainly(batch: Batch, offsets: Int32Array): void {
    let written = 0;
    for (const slice of readableSlices(batch)) {
      for (let row = 0; row < slice.length; row++, written++) {
        offsets[written + 1] = this.writeRow(slice, row, offsets[written]);
      }
    }
  }

  /** Returns where the row's text ends. */
  private writeRow(batch: Batch, row: number, start: number): number {
    const { fields, values } = this;
    for (let index = 0; index < fields.length; index++)
      values[index] = readValue(batch.columns[index], fields[index].type, row);
    const text = this.spell(values) + this.lineEnd;
    return start + this.withRoom(start, start + Buffer.byteLength(text)).write(text, start);
  }

  private withRoom(filled: number, length: number): Buffer {
    if (checkedByteLength(length) <= this.bytes.length) return this.bytes;
    const larger = Buffer.allocUnsafeSlow(Math.max(length, 2 * filled));
    this.bytes.copy(larger, 0, 0, filled);
    return (this.bytes = larger);
  }
}
