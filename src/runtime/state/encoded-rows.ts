import { copyBench, MAX_PUT_BYTES } from "../../data/copy-bench.js";
import { ByteWriter, type Encoded } from "./bytes.js";
import type { ColumnEncoder } from "./column-encoder.js";
import { foldEncoded } from "./fold-encoded.js";

const MIN_KERNEL_ROWS = 64;
/** A column's description, and the padding of its arrays. */
const BYTES_PER_COLUMN = 128;

/** The rows of one batch in their stored form. */
export class EncodedRows {
  /** The `foldEncoded` of each row. */
  folds = new Int32Array(0);
  private offsets = new Int32Array(1);
  private readonly writer = new ByteWriter();

  constructor(private readonly encoders: readonly ColumnEncoder[]) {}

  at(row: number): Encoded {
    const { writer, offsets } = this;
    return { bytes: writer.bytes, view: writer.view, start: offsets[row], end: offsets[row + 1] };
  }

  /** Takes the columns that the encoders have open. */
  fill(length: number): this {
    if (length > this.folds.length) [this.folds, this.offsets] = [new Int32Array(length), new Int32Array(length + 1)];
    this.writer.end = 0;
    if (length < MIN_KERNEL_ROWS || !this.fillByKernel(length)) this.fillOneByOne(length);
    return this;
  }

  private fillOneByOne(length: number): void {
    const { encoders, writer, offsets, folds } = this;
    for (let row = 0; row < length; row++) {
      for (let index = 0; index < encoders.length; index++) encoders[index].write(writer, row);
      offsets[row + 1] = writer.end;
      folds[row] = foldEncoded(this.at(row));
    }
  }

  private fillByKernel(length: number): boolean {
    const { encoders } = this;
    const size = encoders.reduce((sum, encoder) => sum + BYTES_PER_COLUMN + encoder.bytesToPut(length), 8 * length);
    if (size > MAX_PUT_BYTES) return false;
    const bench = copyBench();
    const { kernels, memory } = bench;
    const sources = bench.put(new Int32Array(encoders.flatMap((encoder) => encoder.put(bench, length))));
    const [offsets, folds] = [bench.allocate(4 * (length + 1)), bench.allocate(4 * length)];
    if (kernels.encodeRows(sources, encoders.length, length, offsets, bench.top, bench.room) === 0) return false;
    kernels.foldRows(bench.top, offsets, length, folds);
    this.offsets.set(new Int32Array(memory, offsets, length + 1));
    this.folds.set(new Int32Array(memory, folds, length));
    this.writer.bulk(new Uint8Array(memory, bench.top, this.offsets[length]));
    return true;
  }
}
