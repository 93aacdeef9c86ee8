import { JobError } from "../../common/errors.js";
import type { TypedArray } from "../../data/arrays.js";
import type { Batch, BytesColumn, Column, DictionaryColumn, Validity } from "../../data/batch.js";
import { FlatTable } from "./flatbuffer.js";
import {
  DICTIONARY_BATCH,
  DICTIONARY_ENCODING,
  FIELD,
  HEADER,
  MESSAGE,
  PRECISION,
  RECORD_BATCH,
  SCHEMA,
  TYPE,
} from "./ipc-format.js";

interface ViewClass<T extends TypedArray> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/**
 * The batch that `encodeFrame` wrote, as views of `frame`, which must start at a multiple of 8 in its buffer. Only the
 * layout is checked, so a frame from outside needs `checkBatch` too.
 */
export function decodeFrame(frame: Uint8Array): Batch {
  try {
    return readMessages(frame);
  } catch (error) {
    throw error instanceof RangeError
      ? new JobError(`A frame of rows, of ${frame.length} bytes, is malformed.`)
      : error;
  }
}

function readMessages(frame: Uint8Array): Batch {
  const view = new DataView(frame.buffer, frame.byteOffset, frame.byteLength);
  const dictionaries: BytesColumn[] = [];
  let fields: FlatTable[] = [];
  for (let at = 0; ;) {
    const bodyStart = at + 8 + view.getUint32(at + 4, true);
    if (bodyStart > frame.length) throw new RangeError();
    const message = FlatTable.at(new DataView(frame.buffer, frame.byteOffset + at + 8, bodyStart - at - 8), 0);
    const header = message.table(MESSAGE.header);
    const type = message.number(MESSAGE.headerType);
    if (type === HEADER.schema) {
      fields = header.tables(SCHEMA.fields);
    } else if (type === HEADER.dictionaryBatch) {
      const entries = new BodyReader(header.table(DICTIONARY_BATCH.data), frame, bodyStart, dictionaries);
      dictionaries.push(entries.bytesColumn(entries.validity()));
    } else {
      const body = new BodyReader(header, frame, bodyStart, dictionaries);
      return { length: header.number(RECORD_BATCH.length), columns: fields.map((field) => body.column(field)) };
    }
    at = bodyStart + message.number(MESSAGE.bodyLength);
  }
}

/** Takes a record batch's buffers in order. */
class BodyReader {
  private readonly ranges: number[];
  private next = 0;

  constructor(
    recordBatch: FlatTable,
    private readonly frame: Uint8Array,
    private readonly start: number,
    private readonly dictionaries: readonly BytesColumn[],
  ) {
    this.ranges = recordBatch.pairs(RECORD_BATCH.buffers);
  }

  column(field: FlatTable): Column {
    const validity = this.validity();
    if (field.has(FIELD.dictionary)) {
      const encoding = field.table(FIELD.dictionary);
      const codes = this.integers(encoding.table(DICTIONARY_ENCODING.indexType));
      const dictionary = this.dictionaries[encoding.number(DICTIONARY_ENCODING.id)];
      if (dictionary === undefined) throw new RangeError();
      return { encoding: "dictionary", validity, codes, dictionary };
    }
    const children = (): Column[] => field.tables(FIELD.children).map((child) => this.column(child));
    switch (field.number(FIELD.typeId)) {
      case TYPE.int:
        return { encoding: "number", validity, values: this.integers(field.table(FIELD.type)) };
      case TYPE.floatingPoint: {
        const isSingle = field.table(FIELD.type).number(0) === PRECISION.single;
        return { encoding: "number", validity, values: isSingle ? this.take(Float32Array) : this.take(Float64Array) };
      }
      case TYPE.decimal:
        return { encoding: "wide", validity, words: this.take(BigInt64Array) };
      case TYPE.binary:
        return this.bytesColumn(validity);
      case TYPE.list: {
        const [offsets, [items]] = [this.take(Int32Array), children()];
        if (items === undefined) throw new RangeError();
        return { encoding: "list", validity, offsets, items };
      }
      default:
        return { encoding: "struct", validity, fields: children() };
    }
  }

  validity(): Validity {
    const validity = this.take(Uint8Array);
    return validity.length === 0 ? null : validity;
  }

  bytesColumn(validity: Validity): BytesColumn {
    return { encoding: "bytes", validity, offsets: this.take(Int32Array), bytes: this.take(Uint8Array) };
  }

  private integers(type: FlatTable): DictionaryColumn["codes"] {
    const bits = type.number(0);
    return bits === 8 ? this.take(Uint8Array) : bits === 16 ? this.take(Int16Array) : this.take(Int32Array);
  }

  private take<T extends TypedArray>(arrayClass: ViewClass<T>): T {
    const [start, bytes] = [this.start + this.ranges[this.next++], this.ranges[this.next++]];
    if (!(start + bytes <= this.frame.length)) throw new RangeError();
    const { buffer, byteOffset } = this.frame;
    return new arrayClass(buffer as ArrayBuffer, byteOffset + start, bytes / arrayClass.BYTES_PER_ELEMENT);
  }
}
