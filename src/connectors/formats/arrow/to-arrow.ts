import * as arrow from "apache-arrow";
import type { Batch, Column, NumberColumn, WideColumn } from "../../../data/batch.js";
import { compactBatch } from "../../../data/compact.js";
import { decodeDictionary } from "../../../data/gather.js";
import {
  type Field,
  itemTypeOf,
  type RowType,
  type SqlType,
  type TemporalType,
  ticksPerMs,
} from "../../../data/types.js";
import { packBits } from "../../columns/bits.js";
import { toIntegers } from "../../columns/integers.js";
import { countNulls } from "../../columns/summary.js";

/** Each SQL type has one Arrow type, whatever the encodings of the batches. */
export function toArrowTable(fields: readonly Field[], batches: readonly Batch[]): arrow.Table {
  const schema = toArrowSchema(fields);
  const filled = batches.filter((batch) => batch.length > 0);
  return new arrow.Table(
    schema,
    filled.map((batch) => toRecordBatch(schema, batch)),
  );
}

export function toArrowSchema(fields: readonly Field[]): arrow.Schema {
  return new arrow.Schema(fields.map(arrowField));
}

export function toRecordBatch(schema: arrow.Schema, batch: Batch): arrow.RecordBatch {
  const { length, columns } = compactBatch(batch);
  const children = columns.map((column, index) => toData(column, schema.fields[index].type as arrow.DataType, length));
  return new arrow.RecordBatch(schema, arrow.makeData({ type: new arrow.Struct(schema.fields), length, children }));
}

function arrowField({ name, type }: Field): arrow.Field<arrow.DataType> {
  return new arrow.Field(name, arrowType(type), true);
}

function arrowType(type: SqlType): arrow.DataType {
  switch (type.kind) {
    case "NULL":
      return new arrow.Null();
    case "BOOLEAN":
      return new arrow.Bool();
    case "TINYINT":
      return new arrow.Int8();
    case "SMALLINT":
      return new arrow.Int16();
    case "INT":
      return new arrow.Int32();
    case "BIGINT":
      return new arrow.Int64();
    case "FLOAT":
      return new arrow.Float32();
    case "DOUBLE":
      return new arrow.Float64();
    case "DECIMAL":
      return new arrow.Decimal(type.scale, type.precision, 128);
    case "CHAR":
    case "VARCHAR":
      return new arrow.Utf8();
    case "BINARY":
    case "VARBINARY":
      return new arrow.Binary();
    case "DATE":
      return new arrow.DateDay();
    case "TIME":
      return new arrow.TimeMillisecond();
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ":
      return new arrow.Timestamp(unitOf(type), type.kind === "TIMESTAMP" ? null : "UTC");
    case "INTERVAL_YEAR_MONTH":
      return new arrow.IntervalYearMonth();
    case "INTERVAL_DAY_TIME":
      return new arrow.DurationMillisecond();
    case "ARRAY":
      return new arrow.List(arrowField({ name: "item", type: type.element }));
    case "MAP":
    case "MULTISET": {
      const [key, value] = (itemTypeOf(type) as RowType).fields.map(arrowField);
      const entry = new arrow.Struct<{ key: arrow.DataType; value: arrow.DataType }>([
        key.clone({ nullable: false }),
        value,
      ]);
      return new arrow.Map_(new arrow.Field("entries", entry, false));
    }
    case "ROW":
      return new arrow.Struct(type.fields.map(arrowField));
  }
}

function unitOf(type: TemporalType): arrow.TimeUnit {
  const { MILLISECOND, MICROSECOND, NANOSECOND } = arrow.TimeUnit;
  return ticksPerMs(type) === 1 ? MILLISECOND : ticksPerMs(type) === 1000 ? MICROSECOND : NANOSECOND;
}

function toData(column: Column, type: arrow.DataType, length: number): arrow.Data {
  if (arrow.DataType.isNull(type)) return arrow.makeData({ type, length });
  const make = (buffers: Partial<Record<arrow.BufferType, unknown>>, children: arrow.Data[] = []): arrow.Data => {
    const all = [
      buffers[arrow.BufferType.OFFSET],
      buffers[arrow.BufferType.DATA],
      owned(column.validity ?? new Uint8Array()),
    ];
    return new arrow.Data(type, 0, length, countNulls(column.validity, length), all as never, children);
  };
  const childType = (index: number): arrow.DataType => type.children[index].type as arrow.DataType;
  switch (column.encoding) {
    case "number":
    case "wide":
      return make({ [arrow.BufferType.DATA]: numbersOf(column, type) });
    case "dictionary":
      return toData(decodeDictionary(column), type, length);
    case "bytes":
      return make({ [arrow.BufferType.OFFSET]: owned(column.offsets), [arrow.BufferType.DATA]: owned(column.bytes) });
    case "list":
      return make({ [arrow.BufferType.OFFSET]: owned(column.offsets) }, [
        toData(column.items, childType(0), column.offsets[length]),
      ]);
    case "struct":
      return make(
        {},
        column.fields.map((field, index) => toData(field, childType(index), length)),
      );
  }
}

/** The caller may change what it is given, which must not reach an in-memory table. */
function owned(array: Uint8Array | Int32Array): Uint8Array | Int32Array {
  if (!(array.buffer instanceof SharedArrayBuffer)) return array;
  return array instanceof Int32Array ? new Int32Array(array) : new Uint8Array(array);
}

function numbersOf(column: NumberColumn | WideColumn, type: arrow.DataType): ArrayBufferView {
  if (arrow.DataType.isDecimal(type)) return new Uint32Array(toIntegers(column, 4).buffer);
  if (type.ArrayType === BigInt64Array) return new BigInt64Array(toIntegers(column, 2).buffer);
  const values = column.encoding === "number" ? column.values : toIntegers(column, 1);
  if (arrow.DataType.isBool(type)) return packBits(values);
  return new (type.ArrayType as new (values: ArrayLike<number>) => ArrayBufferView)(values);
}
