import {
  arrayOf,
  bitsOf,
  decimal,
  type DecimalType,
  DOUBLE,
  FLOAT,
  isBinary,
  isExactNumeric,
  isInteger,
  isNumeric,
  isText,
  isTimestamp,
  mapOf,
  MAX_PRECISION,
  NULL,
  rowOf,
  sameType,
  type SqlType,
  type StringType,
  time,
} from "../data/types.js";

/** The narrowest type that holds values of all of `types`, as for the branches of a CASE or a UNION. */
export function commonType(types: readonly SqlType[]): SqlType | undefined {
  return types.reduce<SqlType | undefined>((common, type) => common && commonOfTwo(common, type), NULL);
}

function commonOfTwo(a: SqlType, b: SqlType): SqlType | undefined {
  if (b.kind === "NULL" || sameType(a, b)) return a;
  if (a.kind === "NULL") return b;
  if (isNumeric(a) && isNumeric(b)) return commonNumeric(a, b);
  if (isText(a) && isText(b)) return longer("VARCHAR", a, b);
  if (isBinary(a) && isBinary(b)) return longer("VARBINARY", a, b);
  if (a.kind === "TIME" && b.kind === "TIME") return time(Math.max(a.precision, b.precision));
  if (isTimestamp(a) && isTimestamp(b)) {
    return { kind: a.kind === b.kind ? a.kind : "TIMESTAMP_LTZ", precision: Math.max(a.precision, b.precision) };
  }
  if (a.kind === "DATE" && isTimestamp(b)) return b;
  if (b.kind === "DATE" && isTimestamp(a)) return a;
  return commonNested(a, b);
}

function longer(kind: StringType["kind"], a: StringType, b: StringType): SqlType {
  return { kind, length: Math.max(a.length, b.length) };
}

function commonNumeric(a: SqlType, b: SqlType): SqlType {
  if (isInteger(a) && isInteger(b)) return bitsOf(a) > bitsOf(b) ? a : b;
  if (!isExactNumeric(a) || !isExactNumeric(b)) {
    return [a, b].every((type) => type.kind === "FLOAT" || isInteger(type)) ? FLOAT : DOUBLE;
  }
  const [left, right] = [asDecimal(a), asDecimal(b)];
  const whole = Math.max(left.precision - left.scale, right.precision - right.scale);
  const scale = Math.min(Math.max(left.scale, right.scale), MAX_PRECISION - whole);
  return decimal(whole + scale, scale);
}

const INTEGER_DIGITS = { 8: 3, 16: 5, 32: 10, 64: 19 };

/** The DECIMAL that an exact type counts as beside another DECIMAL. */
export function asDecimal(type: SqlType): DecimalType {
  return type.kind === "DECIMAL" ? type : decimal(INTEGER_DIGITS[bitsOf(type)], 0);
}

function commonNested(a: SqlType, b: SqlType): SqlType | undefined {
  const parts = pairParts(a, b)?.map(([left, right]) => commonOfTwo(left, right));
  if (!parts?.every((part) => part !== undefined)) return undefined;
  if (a.kind === "ROW") return rowOf(a.fields.map(({ name }, index) => ({ name, type: parts[index] })));
  if (a.kind === "MAP") return mapOf(parts[0], parts[1]);
  return a.kind === "ARRAY" ? arrayOf(parts[0]) : { kind: "MULTISET", element: parts[0] };
}

/** The matching parts of two nested types of one shape. */
export function pairParts(a: SqlType, b: SqlType): (readonly [SqlType, SqlType])[] | undefined {
  if (a.kind !== b.kind) return undefined;
  const [left, right] = [partsOf(a), partsOf(b)];
  return left && left.length === right?.length ? left.map((part, index) => [part, right[index]]) : undefined;
}

export function partsOf(type: SqlType): SqlType[] | undefined {
  if (type.kind === "ROW") return type.fields.map((field) => field.type);
  if (type.kind === "MAP") return [type.key, type.value];
  return type.kind === "ARRAY" || type.kind === "MULTISET" ? [type.element] : undefined;
}

/** Whether INSERT converts `from` to a column of type `to` without being asked. */
export function canAssign(from: SqlType, to: SqlType): boolean {
  if (from.kind === "NULL") return true;
  const parts = pairParts(from, to);
  if (parts) return parts.every(([source, target]) => canAssign(source, target));
  if (isInteger(to)) return isInteger(from) && bitsOf(from) <= bitsOf(to);
  if (isNumeric(to)) return isNumeric(from) && !(from.kind === "DOUBLE" && to.kind === "FLOAT");
  if (isText(to)) return isText(from);
  if (isBinary(to)) return isBinary(from);
  if (isTimestamp(to)) return isTimestamp(from) || from.kind === "DATE";
  if (to.kind === "DATE" || to.kind === "TIME") return from.kind === to.kind || from.kind === "TIMESTAMP";
  return sameType(from, to);
}
