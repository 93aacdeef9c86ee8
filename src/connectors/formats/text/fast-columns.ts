/** Columns from spans, by kernels that read the usual spellings. Each other cell is handed to the complete parser. */
import type { Column, Validity } from "../../../data/batch.js";
import { NumberBuilder } from "../../../data/builders.js";
import { bitsOf, isInteger, isText, isTimestamp, type SqlType } from "../../../data/types.js";
import { encodeUtf8Into } from "../../../data/utf8.js";
import type { Value } from "../../../data/value.js";
import { AS_DOUBLE, AS_FLOAT } from "../kernels/constants.js";
import { EXACT_ARRAYS } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";
import { CELL_BYTES, type Spans } from "./spans.js";
import { spellingOf, storedScaleOf } from "./spellings.js";

/** Gives `undefined` if it can save no work. */
export type FastColumn = (spans: Spans, column: number, parseRow: (row: number) => Value) => Column | undefined;

export interface SpellingRules {
  /** What may stand between a date and a time: " ", "T", or " T" for either. */
  readonly timeSeparators: string;
  /** An empty field is NULL, unless it is text. */
  readonly emptyIsNull?: boolean;
}

export function fastColumnFor(type: SqlType, rules: SpellingRules): FastColumn | undefined {
  if (isText(type)) return textColumn;
  const spelling = spellingOf(type);
  if (spelling === undefined) return undefined;
  return numberColumn(syntaxOf(type, spelling, rules), spelling === AS_DOUBLE || spelling === AS_FLOAT);
}

/** Laid out as `Syntax` in kernels/formats/scalars.ts. */
function syntaxOf(type: SqlType, spelling: number, { timeSeparators, emptyIsNull }: SpellingRules): Buffer {
  const limit = type.kind === "DECIMAL" ? 10 ** type.precision : isInteger(type) ? 2 ** (bitsOf(type) - 1) : Infinity;
  const words = Int32Array.of(
    spelling,
    Number(emptyIsNull === true),
    storedScaleOf(type),
    isTimestamp(type) ? type.precision : 0,
    Number(type.kind === "TIMESTAMP_LTZ"),
    timeSeparators.charCodeAt(0),
    timeSeparators.charCodeAt(timeSeparators.length - 1),
  );
  return Buffer.concat([Float64Array.of(Math.min(limit, 2 ** 53)), words].map(({ buffer }) => new Uint8Array(buffer)));
}

function numberColumn(syntax: Buffer, floating: boolean): FastColumn {
  return (spans, column, parseRow) => {
    const { heap, rows } = spans;
    const cells = new Cells(spans, column);
    const [rules, values] = [heap.place(syntax), heap.allocate(8 * rows)];
    const beyondSafe = new Map<number, bigint>();
    for (let row = 0; (row = heap.kernels.parseNumbers(cells.address, row, rules, values)) < rows; row++) {
      const value = parseRow(row);
      if (typeof value === "bigint") beyondSafe.set(row, value);
      if (value === null) cells.setNull(row);
      heap.doubles[values / 8 + row] = Number(value);
    }
    const validity = cells.takeValidity();
    if (beyondSafe.size > 0) {
      const wide = new NumberBuilder(false);
      for (let row = 0; row < rows; row++) wide.appendExact(beyondSafe.get(row) ?? heap.doubles[values / 8 + row]);
      return { ...wide.finish(), validity };
    }
    const kind = floating ? Float64Array : EXACT_ARRAYS[heap.kernels.packDoubles(values, rows)];
    return { encoding: "number", validity, values: heap.take(kind, values, rows) };
  };
}

const textColumn: FastColumn = (spans, column, parseRow) => {
  const { heap, rows } = spans;
  if (!spans.validUtf8) return undefined;
  const cells = new Cells(spans, column);
  const [offsets, bytes] = [heap.allocate(4 * (rows + 1)), heap.allocate(heap.kernels.measureTexts(cells.address))];
  const ends = heap.words.subarray(offsets / 4);
  ends[0] = 0;
  for (let row = 0; (row = heap.kernels.copyTexts(cells.address, row, offsets, bytes)) < rows; row++) {
    const text = parseRow(row) as string | null;
    if (text === null) cells.setNull(row);
    ends[row + 1] = encodeUtf8Into(text ?? "", heap.bytes, bytes + ends[row]) - bytes;
  }
  return {
    encoding: "bytes",
    validity: cells.takeValidity(),
    offsets: heap.take(Int32Array, offsets, rows + 1),
    bytes: heap.take(Uint8Array, bytes, ends[rows]),
  };
};

/** One column of the spans, laid out as `Cells` in kernels/formats/scalars.ts. */
class Cells {
  readonly address: Address;
  private readonly validity: Address;
  private readonly validityBytes: number;

  constructor(
    private readonly spans: Spans,
    column: number,
  ) {
    const { heap, text, cells, width, rows } = spans;
    this.validityBytes = (rows + 7) >> 3;
    this.validity = heap.allocate(this.validityBytes);
    heap.bytes.fill(0xff, this.validity, this.validity + this.validityBytes);
    this.address = heap.allocate(20);
    heap.words.set([text, cells + column * CELL_BYTES, width * CELL_BYTES, rows, this.validity], this.address / 4);
  }

  setNull(row: number): void {
    this.spans.heap.bytes[this.validity + (row >> 3)] &= ~(1 << (row & 7));
  }

  takeValidity(): Validity {
    const { heap } = this.spans;
    if (heap.kernels.areAllSet(this.validity, this.validityBytes)) return null;
    return heap.take(Uint8Array, this.validity, this.validityBytes);
  }
}
