import type { BytesColumn, Column, NumberArray } from "../../data/batch.js";
import { isText, type SqlType } from "../../data/types.js";
import type { FunctionWriter } from "./function-writer.js";
import {
  intersection,
  NEVER,
  type Operand,
  operand,
  type Range,
  rangeOfType,
  SAFE_RANGE,
  signedRange,
  SMALL_DICTIONARY,
  type Span,
  spanArguments,
} from "./operand.js";

/** The code written for one column is right for every column with the same shape. */
export function shapeOf(column: Column): string {
  const nullable = column.validity === null ? "" : "?";
  if (column.encoding === "number") return column.values[Symbol.toStringTag] + nullable;
  if (column.encoding !== "dictionary") return column.encoding + nullable;
  return `${column.codes[Symbol.toStringTag]} ${isSmall(column.dictionary) ? "small codes" : "codes"}${nullable}`;
}

/** Reads position `row` of the column that `path` gives, which has the shape of `sample`. */
export function columnOperand(
  writer: FunctionWriter,
  path: string,
  sample: Column,
  type: SqlType,
  row: string,
): Operand {
  const column = writer.hoist(path, "column", shapeOf(sample));
  const buffer = (name: string): string => writer.hoist(`${column}.${name}`, name);
  const isNull =
    sample.validity === null ? NEVER : `((${buffer("validity")}[${row} >> 3] & (1 << (${row} & 7))) === 0)`;
  switch (sample.encoding) {
    case "number": {
      const value = `${buffer("values")}[${row}]`;
      if (type.kind === "BOOLEAN") return operand(type, isNull, `(${value} !== 0)`);
      return operand(type, isNull, value, intersection(rangeOfArray(sample.values), rangeOfType(type)));
    }
    case "wide":
      return operand(type, isNull, `readWide(${buffer("words")}, ${row})`);
    case "bytes":
      return { ...spanOperand(type, isNull, spanAt(writer, column, row)), stored: { column, row } };
    case "dictionary": {
      const coded = {
        code: `${buffer("codes")}[${row}]`,
        dictionary: buffer("dictionary"),
        small: isSmall(sample.dictionary),
      };
      return { ...spanOperand(type, isNull, spanAt(writer, coded.dictionary, coded.code)), coded };
    }
    case "list":
    case "struct":
      return operand(type, isNull, `readValue(${column}, ${writer.bind(type, "type")}, ${row})`);
  }
}

export function spanOperand(type: SqlType, isNull: string, span: Span): Operand {
  const value = isText(type)
    ? `decodeUtf8(${spanArguments(span)})`
    : `${span.bytes}.subarray(${span.start}, ${span.end})`;
  return { ...operand(type, isNull, value), span };
}

function spanAt(writer: FunctionWriter, column: string, row: string): Span {
  const offsets = writer.hoist(`${column}.offsets`, "offsets");
  return {
    bytes: writer.hoist(`${column}.bytes`, "bytes"),
    start: `${offsets}[${row}]`,
    end: `${offsets}[${row} + 1]`,
  };
}

function isSmall(dictionary: BytesColumn): boolean {
  return dictionary.offsets.length - 1 <= SMALL_DICTIONARY;
}

function rangeOfArray(values: NumberArray): Range {
  if (values instanceof Uint8Array) return [0, 255];
  if (values instanceof Int16Array) return signedRange(16);
  return values instanceof Int32Array ? signedRange(32) : SAFE_RANGE;
}
