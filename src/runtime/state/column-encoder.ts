import { type Column, isValid, type Validity } from "../../data/batch.js";
import { viewOf } from "../../data/byte-views.js";
import { bytesToPut, type CopyBench } from "../../data/copy-bench.js";
import type { ByteWriter } from "./bytes.js";
import { BYTES, CODES, DOUBLES, INTEGERS, OTHER } from "./stored-form.js";
import type { ValueCodec } from "./value-codec.js";

const NO_INTEGERS = new Int32Array(0);
const NO_DOUBLES = new Float64Array(0);
const NO_VIEW = new DataView(new ArrayBuffer(0));

/**
 * Writes the values of one column at a time in their stored form. Whatever the column's encoding, each field here holds
 * one kind of array, so the code for a row compiles to plain loads.
 */
export class ColumnEncoder {
  private form = OTHER;
  private column: Column | undefined;
  private validity: Validity = null;
  /** Values, or dictionary codes. */
  private integers: Int32Array = NO_INTEGERS;
  private doubles: Float64Array = NO_DOUBLES;
  private offsets: Int32Array = NO_INTEGERS;
  private view: DataView = NO_VIEW;

  constructor(private readonly codec: ValueCodec) {}

  open(column: Column): void {
    this.column = column;
    this.validity = column.validity;
    if (column.encoding === "number") {
      const { values } = column;
      this.form = values instanceof Float64Array || values instanceof Float32Array ? DOUBLES : INTEGERS;
      if (this.form === INTEGERS) this.integers = values instanceof Int32Array ? values : new Int32Array(values);
      else this.doubles = values instanceof Float64Array ? values : new Float64Array(values);
    } else if (column.encoding === "bytes" || column.encoding === "dictionary") {
      const { offsets, bytes } = column.encoding === "bytes" ? column : column.dictionary;
      [this.form, this.offsets, this.view] = [column.encoding === "bytes" ? BYTES : CODES, offsets, viewOf(bytes)];
      if (column.encoding === "bytes") return;
      this.integers = column.codes instanceof Int32Array ? column.codes : new Int32Array(column.codes);
    } else this.form = OTHER;
  }

  /** What `put` takes. It is infinite for a column that the kernel cannot read, or that has too much beside its rows. */
  bytesToPut(rows: number): number {
    const column = this.column!;
    if (column.encoding === "number") return 9 * rows;
    if (column.encoding === "bytes") return rows + bytesToPut(column);
    if (column.encoding !== "dictionary" || this.offsets.length > 8 * rows) return Infinity;
    return 5 * rows + bytesToPut(column.dictionary);
  }

  /** Gives the words of a `Source` in kernels/copies/encode.ts. */
  put(bench: CopyBench, rows: number): number[] {
    const { form, validity } = this;
    const column = this.column!;
    const texts = column.encoding === "dictionary" ? column.dictionary : column.encoding === "bytes" ? column : null;
    return [
      form,
      Number(this.codec.keepsSign),
      validity === null ? 0 : bench.put(validity.subarray(0, (rows + 7) >> 3)),
      form === BYTES ? 0 : bench.put(form === DOUBLES ? this.doubles : this.integers),
      texts === null ? 0 : bench.put(texts.offsets),
      texts === null ? 0 : bench.putBytes(texts),
    ];
  }

  write(writer: ByteWriter, row: number): void {
    const { form } = this;
    if (!isValid(this.validity, row)) writer.null();
    else if (form === INTEGERS) writer.int32(this.integers[row]);
    else if (form === DOUBLES) writer.number(this.codec.keepsSign ? this.doubles[row] : this.doubles[row] + 0);
    else if (form === OTHER) this.codec.writeFrom(writer, this.column!, row);
    else {
      const entry = form === BYTES ? row : this.integers[row];
      writer.sized(this.view, this.offsets[entry], this.offsets[entry + 1]);
    }
  }
}
