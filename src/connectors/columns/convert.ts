import { DataError } from "../../common/errors.js";
import type { BytesColumn, Column, DictionaryColumn, ListColumn, StructColumn } from "../../data/batch.js";
import { createBuilder } from "../../data/builders.js";
import { holdsUtf8 } from "../../data/check-batch.js";
import { fits, rescale, toDouble } from "../../data/decimal.js";
import { type Exact, wrap } from "../../data/exact.js";
import { readValue } from "../../data/read.js";
import { formatValue } from "../../data/text/format.js";
import { msOf, nanosOf, ticksOf, truncateMs } from "../../data/time/ticks.js";
import {
  bitsOf,
  type Field,
  isBinary,
  isExactNumeric,
  isFloating,
  isInteger,
  isText,
  isTimestamp,
} from "../../data/types.js";
import { itemTypeOf, type RowType, sameType, scaleOf, type SqlType, storageOf, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { constantColumn } from "./constant.js";

/** Raises a `DataError` for a value that the new type cannot hold. */
export type Converter = (column: Column, rows: number) => Column;

const unchanged: Converter = (column) => column;

/**
 * Reads what a file holds as the type that a table declares, or gives `undefined` if the two are too different.
 * Exact numbers are never rounded. Times lose the digits beyond the declared precision.
 */
export function converter(from: SqlType, to: SqlType): Converter | undefined {
  if (holdsAsItIs(from, to)) return unchanged;
  if (from.kind === "NULL") return (_, rows) => constantColumn(to, null, rows);
  if (isBinary(from) && isText(to)) return (column) => checkedText(column as BytesColumn | DictionaryColumn);
  if (from.kind === "ROW" && to.kind === "ROW") return rowConverter(from, to);
  if (storageOf(from) === "list" && storageOf(to) === "list" && (from.kind === "ARRAY") === (to.kind === "ARRAY")) {
    return listConverter(converter(itemTypeOf(from), itemTypeOf(to)));
  }
  const convert = valueConverter(from, to);
  return convert && ((column, rows) => convertValues(column, rows, from, to, convert));
}

/** Finds fields by name, or by name in another letter case if only one fits. Gives -1 if none does. */
export function fieldFinder(fields: readonly Pick<Field, "name">[]): (name: string) => number {
  const exact = new Map(fields.map(({ name }, index) => [name, index]));
  const folded = new Map<string, number>();
  fields.forEach(({ name }, index) => folded.set(name.toLowerCase(), folded.has(name.toLowerCase()) ? -1 : index));
  return (name) => exact.get(name) ?? folded.get(name.toLowerCase()) ?? -1;
}

export function checkedText<T extends BytesColumn | DictionaryColumn>(column: T): T {
  if (holdsUtf8(column.encoding === "bytes" ? column : column.dictionary)) return column;
  throw new DataError("it holds text that is not valid UTF-8. Declare the column as BYTES.");
}

/** Whether every value of one type is, unchanged, a value of the other. */
export function holdsAsItIs(from: SqlType, to: SqlType): boolean {
  if (sameType(from, to)) return true;
  if (isText(from)) return isText(to) || isBinary(to);
  if (isBinary(from)) return isBinary(to);
  if (isInteger(from) && isInteger(to)) return bitsOf(from) <= bitsOf(to);
  if (from.kind === "DECIMAL" && to.kind === "DECIMAL")
    return from.scale === to.scale && from.precision <= to.precision;
  if (isTimestamp(from) && isTimestamp(to)) return from.precision === to.precision;
  return from.kind === "FLOAT" && to.kind === "DOUBLE";
}

type ValueConverter = (value: Exact) => Value | undefined;

export function valueConverter(from: SqlType, to: SqlType): ValueConverter | undefined {
  if (isExactNumeric(from) && isExactNumeric(to)) return exactConverter(scaleOf(from), to);
  if (isFloating(to) && (isExactNumeric(from) || isFloating(from))) {
    const round = to.kind === "FLOAT" ? Math.fround : Number;
    return (value) => round(toDouble(value, scaleOf(from)));
  }
  if (isTimestamp(from) && isTimestamp(to)) return (ticks) => ticksOf(msOf(ticks, from), nanosOf(ticks, from), to);
  if (from.kind === "TIME" && to.kind === "TIME") return (ms) => truncateMs(ms as number, to.precision);
  // Intervals are stored as their months or milliseconds.
  if (isInteger(from) && to.kind.startsWith("INTERVAL")) return (value) => value;
  return undefined;
}

function exactConverter(fromScale: number, to: SqlType): ValueConverter {
  const toScale = scaleOf(to);
  return (value) => {
    const scaled = rescale(value, fromScale, toScale);
    if (toScale < fromScale && rescale(scaled, toScale, fromScale) !== value) return undefined;
    return (to.kind === "DECIMAL" ? fits(scaled, to.precision) : wrap(scaled, bitsOf(to)) === scaled)
      ? scaled
      : undefined;
  };
}

function convertValues(column: Column, rows: number, from: SqlType, to: SqlType, convert: ValueConverter): Column {
  const builder = createBuilder(to);
  for (let row = 0; row < rows; row++) {
    const value = readValue(column, from, row);
    const converted = value === null ? null : convert(value as Exact);
    if (converted === undefined) {
      throw new DataError(`it holds ${formatValue(value, from, "UTC")}, which does not fit ${typeName(to)}.`);
    }
    builder.append(converted);
  }
  return builder.finish();
}

function listConverter(convertItems: Converter | undefined): Converter | undefined {
  if (convertItems === undefined) return undefined;
  return (column, rows) => {
    const list = column as ListColumn;
    return { ...list, items: convertItems(list.items, list.offsets[rows]) };
  };
}

/** Fields are matched by name. One that the file lacks is NULL, unless it lacks them all. */
function rowConverter(from: RowType, to: RowType): Converter | undefined {
  const find = fieldFinder(from.fields);
  const sources = to.fields.map(({ name }) => find(name));
  const converters = to.fields.map(({ type }, index) =>
    converter(from.fields[sources[index]]?.type ?? { kind: "NULL" }, type),
  );
  if (converters.includes(undefined) || sources.every((source) => source < 0)) return undefined;
  return (column, rows) => {
    const { validity, fields } = column as StructColumn;
    const fieldAt = (source: number): Column => fields[source] ?? constantColumn({ kind: "NULL" }, null, rows);
    return {
      encoding: "struct",
      validity,
      fields: sources.map((source, index) => converters[index]!(fieldAt(source), rows)),
    };
  };
}
