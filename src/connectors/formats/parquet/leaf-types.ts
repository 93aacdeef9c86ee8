import type { SchemaElement } from "hyparquet";
import type { BytesColumn, Column } from "../../../data/batch.js";
import { columnOf } from "../../../data/builders.js";
import * as sql from "../../../data/types.js";
import { constantColumn } from "../../columns/constant.js";
import { checkedText } from "../../columns/convert.js";
import { changeUnit } from "../../columns/units.js";
import { integerOfWidth } from "../stored-columns.js";
import { bigEndianIntegers, booleans, byteArrays, doubles, fixedByteArrays, floats } from "./physical.js";
import { fixedBigEndians, int96Timestamps, integers, type PlainDecoder } from "./physical.js";

/** The SQL type of a primitive column, and how to get its values from a PLAIN page. */
export interface LeafType {
  readonly type: sql.SqlType;
  readonly decode: PlainDecoder;
}

type Annotation = NonNullable<SchemaElement["logical_type"]>;

const PRECISIONS = { MILLIS: 3, MICROS: 6, NANOS: 9 };

/** `undefined` if no SQL type stands for the column. */
export function leafTypeOf(element: SchemaElement): LeafType | undefined {
  const annotation = annotationOf(element);
  if (annotation?.type === "NULL")
    return { type: sql.NULL, decode: (_, count) => constantColumn(sql.NULL, null, count) };
  switch (element.type) {
    case "BOOLEAN":
      return { type: sql.BOOLEAN, decode: booleans };
    case "FLOAT":
      return { type: sql.FLOAT, decode: floats };
    case "DOUBLE":
      return { type: sql.DOUBLE, decode: doubles };
    case "INT96":
      return { type: sql.timestamp(9), decode: int96Timestamps };
    case "INT32":
    case "INT64":
      return integerType(annotation, element.type === "INT32" ? 1 : 2);
    case "BYTE_ARRAY":
      return bytesType(annotation, byteArrays);
    case "FIXED_LEN_BYTE_ARRAY": {
      const width = Number(element.type_length);
      if (!(width >= 1)) return undefined;
      if (annotation?.type === "DECIMAL") return decimalType(annotation, fixedBigEndians(width));
      return bytesType(annotation, (page, count) => fixedByteArrays(page, count, width));
    }
    default:
      return undefined;
  }
}

/** The logical type, which older files give as a converted type. */
function annotationOf({
  logical_type,
  converted_type: converted,
  precision = 0,
  scale = 0,
}: SchemaElement): Annotation | undefined {
  if (logical_type !== undefined || converted === undefined) return logical_type;
  const [name, detail] = converted.split("_");
  if (name === "UTF8") return { type: "STRING" };
  if (name === "DECIMAL") return { type: name, precision, scale };
  if (name === "INT" || name === "UINT") return { type: "INTEGER", bitWidth: Number(detail), isSigned: name === "INT" };
  if (name === "TIME" || name === "TIMESTAMP") return { type: name, unit: detail as "MILLIS", isAdjustedToUTC: true };
  return { type: name } as Annotation;
}

function integerType(annotation: Annotation | undefined, words: number): LeafType | undefined {
  const signed = annotation?.type !== "INTEGER" || annotation.isSigned;
  const decode = integers({ words, signed });
  if (annotation === undefined) return { type: words === 1 ? sql.INT : sql.BIGINT, decode };
  switch (annotation.type) {
    case "INTEGER": {
      const type = integerOfWidth(annotation.bitWidth, signed);
      return type && { type, decode };
    }
    case "DECIMAL":
      return decimalType(annotation, decode);
    case "DATE":
      return { type: sql.DATE, decode };
    case "TIME": {
      const unitsPerMs = 10 ** (PRECISIONS[annotation.unit] - 3);
      return {
        type: sql.time(3),
        decode: (page, count, heap) => changeUnit(decode(page, count, heap), count, 1, unitsPerMs),
      };
    }
    case "TIMESTAMP":
      return {
        type: (annotation.isAdjustedToUTC ? sql.timestampLtz : sql.timestamp)(PRECISIONS[annotation.unit]),
        decode,
      };
    default:
      return undefined;
  }
}

function bytesType(annotation: Annotation | undefined, decode: PlainDecoder<BytesColumn>): LeafType | undefined {
  if (annotation === undefined) return { type: sql.BYTES, decode };
  switch (annotation.type) {
    case "STRING":
    case "ENUM":
    case "JSON":
      return { type: sql.STRING, decode: (...plain) => checkedText(decode(...plain)) };
    case "UUID":
      return { type: sql.STRING, decode: (...plain) => uuids(decode(...plain)) };
    case "DECIMAL":
      return decimalType(annotation, (...plain) => bigEndianIntegers(decode(...plain)));
    case "BSON":
    case "GEOMETRY":
    case "GEOGRAPHY":
      return { type: sql.BYTES, decode };
    default:
      return undefined;
  }
}

function decimalType(
  { precision, scale }: { precision: number; scale: number },
  decode: PlainDecoder,
): LeafType | undefined {
  if (!Number.isInteger(precision) || !Number.isInteger(scale)) return undefined;
  const supported = precision >= 1 && precision <= sql.MAX_PRECISION && scale >= 0 && scale <= precision;
  return supported ? { type: sql.decimal(precision, scale), decode } : undefined;
}

function uuids({ offsets, bytes }: BytesColumn): Column {
  const texts = Array.from(offsets.subarray(1), (end, row) =>
    Buffer.from(bytes.subarray(offsets[row], end)).toString("hex"),
  );
  return columnOf(
    sql.STRING,
    texts.map((hex) => hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")),
  );
}
