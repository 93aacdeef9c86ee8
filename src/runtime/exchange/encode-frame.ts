import type { Batch, BytesColumn, Column, NumberArray, Validity } from "../../data/batch.js";
import { decodeDictionary } from "../../data/gather.js";
import { sliceColumn } from "../../data/slice.js";
import { type FieldValue, FlatBufferWriter, padded, type TableFields } from "./flatbuffer.js";
import { CONTINUATION, HEADER, METADATA_V5, PRECISION, TYPE } from "./ipc-format.js";

/** A dictionary of this size is cheap enough to repeat in every frame, however few rows use it. */
const SMALL_DICTIONARY_BYTES = 4096;

const NO_BYTES = new Uint8Array(0);
const metadataWriter = new FlatBufferWriter();

/**
 * A batch as a complete Arrow IPC stream, in a buffer of its own. The schema describes this batch's encodings and not
 * its SQL types. Written directly, since apache-arrow takes longer to load than many jobs take to run.
 */
export function encodeFrame(batch: Batch): Uint8Array {
  const dictionaries: Body[] = [];
  const body = new Body(batch.length, dictionaries);
  const fields = batch.columns.map((column, index) => body.add(column, batch.length, index));
  const messages = [
    message(HEADER.schema, [undefined, { kind: "tables", items: fields }], null),
    ...dictionaries.map((entries, id) => message(HEADER.dictionaryBatch, [id, table(entries.header())], entries)),
    message(HEADER.recordBatch, body.header(), body),
    { metadata: NO_BYTES, body: null },
  ];
  const size = messages.reduce((sum, { metadata, body }) => sum + 8 + metadata.length + (body?.byteLength ?? 0), 0);
  const frame = new Uint8Array(size);
  const view = new DataView(frame.buffer);
  let at = 0;
  for (const { metadata, body } of messages) {
    view.setUint32(at, CONTINUATION, true);
    view.setUint32(at + 4, metadata.length, true);
    frame.set(metadata, at + 8);
    at += 8 + metadata.length;
    for (const buffer of body?.buffers ?? []) {
      frame.set(new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength), at);
      at += padded(buffer.byteLength);
    }
  }
  return frame;
}

function message(type: number, header: TableFields, body: Body | null): { metadata: Uint8Array; body: Body | null } {
  return { metadata: metadataWriter.write([METADATA_V5, type, table(header), body?.byteLength ?? 0]).slice(), body };
}

/** The buffers of one record batch, cut to what its rows use. */
class Body {
  readonly buffers: ArrayBufferView[] = [];
  byteLength = 0;
  private readonly nodes: number[] = [];
  private readonly ranges: number[] = [];

  constructor(
    private readonly rows: number,
    private readonly dictionaries: Body[],
  ) {}

  header(): TableFields {
    return [this.rows, { kind: "pairs", numbers: this.nodes }, { kind: "pairs", numbers: this.ranges }];
  }

  /** Appends a column and returns its field in the schema. */
  add(column: Column, rows: number, position: number): TableFields {
    if (column.encoding === "dictionary" && !isWorthKeeping(column.dictionary, rows)) {
      return this.add(decodeDictionary(column), rows, position);
    }
    const field = (
      typeId: number,
      type: TableFields,
      children: TableFields[] = [],
      codes?: FieldValue,
    ): TableFields => [
      { kind: "ascii", text: String(position) },
      1,
      typeId,
      table(type),
      codes,
      { kind: "tables", items: children },
    ];
    this.addValidity(column.validity, rows);
    switch (column.encoding) {
      case "number":
        this.addBuffer(column.values);
        if (column.values instanceof Float64Array) return field(TYPE.floatingPoint, [PRECISION.double]);
        if (column.values instanceof Float32Array) return field(TYPE.floatingPoint, [PRECISION.single]);
        return field(TYPE.int, integerType(column.values));
      case "wide":
        this.addBuffer(column.words);
        return field(TYPE.decimal, [38, 0, 128]);
      case "bytes":
        this.addBuffer(column.bytes.subarray(...this.addOffsets(column.offsets, rows)));
        return field(TYPE.binary, []);
      case "dictionary": {
        const entries = new Body(column.dictionary.offsets.length - 1, this.dictionaries);
        entries.add(column.dictionary, entries.rows, 0);
        this.addBuffer(column.codes);
        const id = this.dictionaries.push(entries) - 1;
        return field(TYPE.binary, [], [], table([id, table(integerType(column.codes))]));
      }
      case "list": {
        const [start, end] = this.addOffsets(column.offsets, rows);
        return field(TYPE.list, [], [this.add(sliceColumn(column.items, start, end), end - start, 0)]);
      }
      case "struct": {
        const children = column.fields.map((child, index) => this.add(child, rows, index));
        return field(TYPE.struct, [], children);
      }
    }
  }

  private addValidity(validity: Validity, rows: number): void {
    const nulls = validity === null ? 0 : countNulls(validity, rows);
    this.nodes.push(rows, nulls);
    this.addBuffer(validity === null || nulls === 0 ? NO_BYTES : validity.subarray(0, (rows + 7) >> 3));
  }

  /** Adds offsets that begin at 0, and returns the range that the given ones span. */
  private addOffsets(offsets: Int32Array, rows: number): [start: number, end: number] {
    const start = offsets[0];
    const used = offsets.subarray(0, rows + 1);
    this.addBuffer(start === 0 ? used : used.map((offset) => offset - start));
    return [start, offsets[rows]];
  }

  private addBuffer(buffer: ArrayBufferView): void {
    this.buffers.push(buffer);
    this.ranges.push(this.byteLength, buffer.byteLength);
    this.byteLength += padded(buffer.byteLength);
  }
}

function table(fields: TableFields): FieldValue {
  return { kind: "table", fields };
}

function integerType(values: NumberArray): TableFields {
  return [8 * values.BYTES_PER_ELEMENT, values instanceof Uint8Array ? 0 : 1];
}

function isWorthKeeping({ offsets }: BytesColumn, rows: number): boolean {
  const entries = offsets.length - 1;
  return entries <= rows || offsets.byteLength + offsets[entries] - offsets[0] <= SMALL_DICTIONARY_BYTES;
}

function countNulls(validity: Uint8Array, rows: number): number {
  let nulls = 0;
  for (let row = 0; row < rows; row += 8) {
    const inRange = rows - row >= 8 ? 0xff : (1 << (rows - row)) - 1;
    for (let missing = ~validity[row >> 3] & inRange; missing !== 0; missing &= missing - 1) nulls++;
  }
  return nulls;
}
