/** The fast path for writing: a kernel fills a template with each row whose values need no quoting or escaping. */
import type { Batch, BytesColumn, Column, DictionaryColumn } from "../../../data/batch.js";
import { BytesBuilder } from "../../../data/builders.js";
import { decodeDictionary } from "../../../data/gather.js";
import { readValue } from "../../../data/read.js";
import { isText, type SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { AS_BOOLEAN, AS_DATE, AS_SCALED, AS_TEXT, AS_TIMESTAMP, AS_VERBATIM } from "../kernels/constants.js";
import type { Heap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";
import { spellingOf, storedScaleOf } from "./spellings.js";

export interface RowTemplate {
  readonly fields: readonly FieldTemplate[];
  readonly end: string;
  /** One to four ASCII characters that a text must not hold as they are. Control characters always count. */
  readonly special: readonly number[];
  readonly timeSeparator: string;
}

export interface FieldTemplate {
  readonly type: SqlType;
  /** What stands before the value, NULL or not. */
  readonly prefix: string;
  readonly nullText: string;
  /** What stands on both sides of a value that the kernel spells. Unset if `write` must spell them all. */
  readonly quote: string | undefined;
  /** The plain way to write a value that is not NULL. */
  readonly write: (value: Value) => string;
}

const MAX_SCALE = 15;
/** No number or timestamp is longer. */
const MAX_NUMBER_BYTES = 32;

/** A template, laid out as `Table` in kernels/formats/write-rows.ts for each batch. */
export class TemplateFiller {
  /** The most that a row takes besides its texts. */
  readonly fixedBytes: number;
  private readonly pieces: Buffer;
  private readonly lastPiece: number;
  private readonly fields: readonly { spelling: number; written: number[]; verbatim: number[] }[];

  constructor(
    private readonly template: RowTemplate,
    lineEnd: string,
  ) {
    const pieces: Buffer[] = [];
    let size = 0;
    const piece = (text: string): number => {
      const bytes = Buffer.from(`size${text}`);
      bytes.writeUint32LE(bytes.length - 4);
      pieces.push(bytes);
      return (size += bytes.length) - bytes.length;
    };
    this.fields = template.fields.map(({ type, prefix, nullText, quote = "" }, index) => ({
      spelling: kernelSpellingOf(template.fields[index]),
      written: [prefix + quote, (type.kind === "TIMESTAMP_LTZ" ? "Z" : "") + quote, prefix + nullText].map(piece),
      verbatim: [prefix, "", prefix + nullText].map(piece),
    }));
    this.lastPiece = piece(template.end + lineEnd);
    this.pieces = Buffer.concat(pieces);
    this.fixedBytes = size + MAX_NUMBER_BYTES * template.fields.length;
  }

  place(heap: Heap, { length, columns }: Batch): Address {
    const { special, timeSeparator, fields } = this.template;
    const pieces = heap.place(this.pieces);
    const specials = Buffer.alloc(4, Uint8Array.from(special)).readInt32LE();
    const words = [length, fields.length, specials, timeSeparator.charCodeAt(0), pieces + this.lastPiece];
    this.fields.forEach(({ spelling, written, verbatim }, index) => {
      const spelled = spelling !== AS_VERBATIM && columns[index].encoding !== "wide";
      const column = spelled ? columns[index] : writtenPlainly(columns[index], fields[index], length);
      words.push(spelled ? spelling : AS_VERBATIM, storedScaleOf(fields[index].type));
      words.push(...(spelled ? written : verbatim).map((offset) => pieces + offset));
      words.push(column.validity === null ? 0 : heap.place(column.validity), ...placeValues(heap, column));
    });
    return heap.place(Int32Array.from(words));
  }
}

function kernelSpellingOf({ type, quote }: FieldTemplate): number {
  const spelling = isText(type) ? AS_TEXT : (spellingOf(type) ?? AS_VERBATIM);
  const known = [AS_TEXT, AS_SCALED, AS_BOOLEAN, AS_DATE, AS_TIMESTAMP].includes(spelling);
  return known && quote !== undefined && storedScaleOf(type) <= MAX_SCALE ? spelling : AS_VERBATIM;
}

function writtenPlainly(column: Column, { type, write }: FieldTemplate, rows: number): Column {
  const texts = new BytesBuilder();
  for (let row = 0; row < rows; row++) {
    const value = readValue(column, type, row);
    texts.append(value === null ? null : write(value));
  }
  return texts.finish();
}

function placeValues(heap: Heap, column: Column): [values: Address, offsets: Address, codes: Address] {
  if (column.encoding === "number") {
    const values = heap.allocate(8 * column.values.length);
    heap.doubles.set(column.values, values / 8);
    return [values, 0, 0];
  }
  const texts = column as BytesColumn | DictionaryColumn;
  if (texts.encoding === "bytes") return [...placeTexts(heap, texts), 0];
  if (texts.dictionary.offsets.length > texts.codes.length) return placeValues(heap, decodeDictionary(texts));
  const codes = heap.allocate(4 * texts.codes.length);
  heap.words.set(texts.codes, codes / 4);
  return [...placeTexts(heap, texts.dictionary), codes];
}

function placeTexts(heap: Heap, { offsets, bytes }: BytesColumn): [bytes: Address, offsets: Address] {
  return [heap.place(bytes.subarray(offsets[0], offsets[offsets.length - 1])) - offsets[0], heap.place(offsets)];
}
