import * as arrow from "apache-arrow";
import { type BytesColumn, type Column, isValid, type NumberColumn, type Validity } from "../../../data/batch.js";
import { BytesBuilder, checkedByteLength } from "../../../data/builders.js";
import { concatBatches } from "../../../data/concat.js";
import { gatherColumn } from "../../../data/gather.js";
import { sliceColumn } from "../../../data/slice.js";
import { MS_PER_DAY } from "../../../data/time/calendar.js";
import * as sql from "../../../data/types.js";
import { unpackBits } from "../../columns/bits.js";
import { constantColumn } from "../../columns/constant.js";
import { checkedText } from "../../columns/convert.js";
import { fromIntegers, toIntegers, wordsOf } from "../../columns/integers.js";
import { changeUnit } from "../../columns/units.js";
import { integerOfWidth, MAX_NESTING } from "../stored-columns.js";

/** How to read one Arrow type. The data must not be a slice, and data from IPC never is. */
export interface ArrowDecoder {
  readonly type: sql.SqlType;
  decode(data: arrow.Data): Column;
}

const { DataType } = arrow;

/** By `arrow.TimeUnit`. */
const UNITS_PER_SECOND = [1, 1e3, 1e6, 1e9];

/** `undefined` if no SQL type stands for the Arrow type. */
export function arrowDecoder(type: arrow.DataType, depth = 0): ArrowDecoder | undefined {
  if (depth > MAX_NESTING) return undefined;
  if (DataType.isDictionary(type))
    return dictionaryDecoder(type, arrowDecoder(type.dictionary as arrow.DataType, depth));
  if (!DataType.isStruct(type) && !isListLike(type))
    return numberDecoder(type) ?? timeDecoder(type) ?? bytesDecoder(type);
  const children = type.children.map((child) => arrowDecoder(child.type as arrow.DataType, depth + 1));
  if (children.length === 0 || !children.every((child) => child !== undefined)) return undefined;
  return DataType.isStruct(type) ? structDecoder(type, children) : listDecoder(type, children[0]);
}

function isListLike(type: arrow.DataType): boolean {
  return DataType.isList(type) || DataType.isLargeList(type) || DataType.isFixedSizeList(type) || DataType.isMap(type);
}

function validityOf(data: arrow.Data): Validity {
  if (data.nullCount === 0) return null;
  if (8 * data.nullBitmap.length < data.length) throw new RangeError("a validity bitmap is too short");
  return data.nullBitmap;
}

function integers(data: arrow.Data, bits: number, signed = true): Column {
  const validity = validityOf(data);
  if (bits >= 32)
    return fromIntegers(data.values as ArrayBufferView, data.length, { words: bits / 32, signed }, validity);
  return { encoding: "number", validity, values: new Int32Array(exactly(data.values as Int16Array, data.length)) };
}

function exactly<T extends { length: number; subarray(start: number, end: number): unknown }>(
  array: T,
  length: number,
): T {
  if (array.length < length) throw new RangeError("a buffer is shorter than its values");
  return array.subarray(0, length) as T;
}

function numberDecoder(type: arrow.DataType): ArrowDecoder | undefined {
  if (DataType.isNull(type)) return { type: sql.NULL, decode: (data) => constantColumn(sql.NULL, null, data.length) };
  if (DataType.isBool(type)) {
    const decode = (data: arrow.Data): Column => {
      return {
        encoding: "number",
        validity: validityOf(data),
        values: unpackBits(data.values as Uint8Array, data.length),
      };
    };
    return { type: sql.BOOLEAN, decode };
  }
  if (DataType.isInt(type)) {
    const { bitWidth, isSigned } = type;
    const sqlType = integerOfWidth(bitWidth, isSigned);
    return sqlType && { type: sqlType, decode: (data) => integers(data, bitWidth, isSigned) };
  }
  if (
    DataType.isDecimal(type) &&
    [32, 64, 128, 256].includes(type.bitWidth) &&
    type.precision >= 1 &&
    type.precision <= sql.MAX_PRECISION &&
    type.scale >= 0 &&
    type.scale <= type.precision
  ) {
    return { type: sql.decimal(type.precision, type.scale), decode: (data) => integers(data, type.bitWidth) };
  }
  if (!DataType.isFloat(type) || type.precision === arrow.Precision.HALF) return undefined;
  return { type: type.precision === arrow.Precision.DOUBLE ? sql.DOUBLE : sql.FLOAT, decode: floats };
}

function floats(data: arrow.Data): Column {
  const validity = validityOf(data);
  const values = exactly(data.values as Float64Array, data.length);
  return {
    encoding: "number",
    validity,
    values: validity ? values.map((value, row) => (isValid(validity, row) ? value : 0)) : values,
  };
}

function timeDecoder(type: arrow.DataType): ArrowDecoder | undefined {
  const decoder = (sqlType: sql.SqlType, bits: number, factor = 1, divisor = 1): ArrowDecoder => ({
    type: sqlType,
    decode: (data) => changeUnit(integers(data, bits), data.length, factor, divisor),
  });
  if ("unit" in type && !((type.unit as number) in UNITS_PER_SECOND)) return undefined;
  if (DataType.isTime(type) && type.bitWidth !== 32 && type.bitWidth !== 64) return undefined;
  if (DataType.isDate(type))
    return type.unit === arrow.DateUnit.DAY ? decoder(sql.DATE, 32) : decoder(sql.DATE, 64, 1, MS_PER_DAY);
  if (DataType.isTime(type))
    return decoder(sql.time(Math.min(3, 3 * type.unit)), type.bitWidth, 1000, UNITS_PER_SECOND[type.unit]);
  if (DataType.isDuration(type)) return decoder(sql.INTERVAL_DAY_TIME, 64, 1000, UNITS_PER_SECOND[type.unit]);
  if (DataType.isInterval(type) && type.unit === arrow.IntervalUnit.YEAR_MONTH)
    return decoder(sql.INTERVAL_YEAR_MONTH, 32);
  if (!DataType.isTimestamp(type)) return undefined;
  const sqlType = (type.timezone ? sql.timestampLtz : sql.timestamp)(3 * type.unit);
  return decoder(sqlType, 64, type.unit === arrow.TimeUnit.SECOND ? 1000 : 1);
}

function bytesDecoder(type: arrow.DataType): ArrowDecoder | undefined {
  if (DataType.isUtf8(type) || DataType.isLargeUtf8(type))
    return { type: sql.STRING, decode: (data) => checkedText(bytes(data)) };
  if (DataType.isUtf8View(type)) return { type: sql.STRING, decode: (data) => checkedText(viewedBytes(data)) };
  if (DataType.isBinaryView(type)) return { type: sql.BYTES, decode: viewedBytes };
  const binary = DataType.isBinary(type) || DataType.isLargeBinary(type) || DataType.isFixedSizeBinary(type);
  return binary ? { type: sql.BYTES, decode: bytes } : undefined;
}

function bytes(data: arrow.Data): BytesColumn {
  const values = data.values as Uint8Array;
  return { encoding: "bytes", validity: validityOf(data), offsets: offsetsOf(data, values.length), bytes: values };
}

/** A view is 16 bytes: a length, then up to 12 bytes in place, or else a prefix, a buffer's number and an offset. */
function viewedBytes(data: arrow.Data): BytesColumn {
  const [views, validity] = [data.values as Uint8Array, validityOf(data)];
  const words = wordsOf(views, 4 * data.length);
  const builder = new BytesBuilder();
  for (let row = 0; row < data.length; row++) {
    const length = isValid(validity, row) ? words[4 * row] : 0;
    const [buffer, start] =
      length <= 12 ? [views, 16 * row + 4] : [data.variadicBuffers[words[4 * row + 2]], words[4 * row + 3]];
    if (length < 0 || start < 0 || start + length > buffer.length)
      throw new RangeError("a view lies outside its buffer");
    builder.appendBytes(buffer, start, start + length);
  }
  return { ...(builder.finish() as BytesColumn), validity };
}

function offsetsOf(data: arrow.Data, limit: number): Int32Array {
  checkedByteLength(limit);
  if (data.length === 0) return new Int32Array(1);
  const fixed = DataType.isFixedSizeList(data.type) || DataType.isFixedSizeBinary(data.type);
  if (fixed && data.length * data.stride > limit) throw new RangeError("a buffer is shorter than its values");
  const stored = data.valueOffsets as Int32Array | BigInt64Array;
  const offsets = fixed
    ? Int32Array.from({ length: data.length + 1 }, (_, row) => row * data.stride)
    : exactly(stored instanceof Int32Array ? stored : Int32Array.from(stored, Number), data.length + 1);
  for (let row = 0; row < data.length; row++) {
    if (offsets[row] < 0 || offsets[row] > offsets[row + 1] || offsets[row + 1] > limit)
      throw new RangeError("bad offsets");
  }
  return offsets;
}

function listDecoder(type: arrow.DataType, items: ArrowDecoder): ArrowDecoder {
  const [key, value] = items.type.kind === "ROW" ? items.type.fields : [];
  if (DataType.isMap(type) && value === undefined) throw new RangeError("a map has no keys and values.");
  return {
    type: DataType.isMap(type) ? sql.mapOf(key.type, value.type) : sql.arrayOf(items.type),
    decode(data) {
      const [child] = data.children;
      return {
        encoding: "list",
        validity: validityOf(data),
        offsets: offsetsOf(data, child.length),
        items: items.decode(child),
      };
    },
  };
}

function structDecoder(type: arrow.Struct, fields: readonly ArrowDecoder[]): ArrowDecoder {
  return {
    type: sql.rowOf(fields.map((field, index) => ({ name: type.children[index].name, type: field.type }))),
    decode: (data) => ({
      encoding: "struct",
      validity: validityOf(data),
      fields: fields.map((field, index) => {
        if (data.children[index].length < data.length) throw new RangeError("a field is shorter than its rows");
        return sliceColumn(field.decode(data.children[index]), 0, data.length);
      }),
    }),
  };
}

function dictionaryDecoder({ indices }: arrow.Dictionary, entries: ArrowDecoder | undefined): ArrowDecoder | undefined {
  if (entries === undefined) return undefined;
  let cached: { vector: arrow.Vector; column: Column } | undefined;
  const entriesOf = (vector: arrow.Vector): Column => {
    if (cached?.vector === vector) return cached.column;
    const parts = vector.data.map((part) => ({ length: part.length, columns: [entries.decode(part as arrow.Data)] }));
    return (cached = { vector, column: concatBatches(parts, [entries.type]).columns[0] }).column;
  };
  return {
    type: entries.type,
    decode(data) {
      const [validity, size] = [validityOf(data), data.dictionary?.length ?? 0];
      const stored = toIntegers(integers(data, indices.bitWidth, indices.isSigned) as NumberColumn, 1);
      if (stored.some((code, row) => code >>> 0 >= size && isValid(validity, row)))
        throw new RangeError("bad dictionary code");
      if (size === 0) return constantColumn(entries.type, null, data.length);
      const dictionary = entriesOf(data.dictionary!);
      const codes = validity ? stored.map((code, row) => (isValid(validity, row) ? code : 0)) : stored;
      if (dictionary.encoding === "bytes" && dictionary.validity === null) {
        return { encoding: "dictionary", validity, codes, dictionary };
      }
      const values = gatherColumn(dictionary, codes);
      const both = values.validity?.map((bits, at) => bits & (validity?.[at] ?? 0xff));
      return { ...values, validity: both ?? validity };
    },
  };
}
