/** The generator types its queries by itself, so that Weir's typing is checked too. */
export interface Type {
  readonly name: string;
  readonly family: "boolean" | "integer" | "decimal" | "floating" | "text" | "date" | "timestamp";
  readonly bits?: number;
  /** An integer has the precision that it counts as beside a DECIMAL. */
  readonly precision?: number;
  readonly scale?: number;
}

const integer = (name: string, bits: number, precision: number): Type => ({
  name,
  family: "integer",
  bits,
  precision,
  scale: 0,
});

export const decimal = (precision: number, scale: number): Type => ({
  name: `DECIMAL(${precision}, ${scale})`,
  family: "decimal",
  precision,
  scale,
});

export const BOOLEAN: Type = { name: "BOOLEAN", family: "boolean" };
export const TINYINT = integer("TINYINT", 8, 3);
export const SMALLINT = integer("SMALLINT", 16, 5);
export const INT = integer("INT", 32, 10);
export const BIGINT = integer("BIGINT", 64, 19);
export const FLOAT: Type = { name: "FLOAT", family: "floating" };
export const DOUBLE: Type = { name: "DOUBLE", family: "floating" };
export const STRING: Type = { name: "STRING", family: "text" };
export const DATE: Type = { name: "DATE", family: "date" };
export const TIMESTAMP: Type = { name: "TIMESTAMP(3)", family: "timestamp", precision: 3 };
export const FINE_TIMESTAMP: Type = { name: "TIMESTAMP(6)", family: "timestamp", precision: 6 };

export const INTEGERS = [TINYINT, SMALLINT, INT, BIGINT];

/** What a column may be. A type is listed as often as it should be picked. */
export const COLUMN_TYPES = [
  ...[INT, INT, BIGINT, BIGINT, SMALLINT, TINYINT, decimal(5, 2), decimal(15, 2), decimal(18, 0), decimal(26, 6)],
  ...[STRING, STRING, STRING, DOUBLE, DOUBLE, FLOAT, BOOLEAN, DATE, TIMESTAMP, FINE_TIMESTAMP],
];

export const isExact = ({ family }: Type) => family === "integer" || family === "decimal";

export const wholeDigits = ({ precision, scale }: Type) => precision! - scale!;

/** Exact numbers compare whatever their types, but DuckDB needs one DECIMAL that holds both. */
export function areComparable(a: Type, b: Type): boolean {
  if (!isExact(a) || !isExact(b)) return a.name === b.name || (a.family === "timestamp" && b.family === "timestamp");
  return Math.max(wholeDigits(a), wholeDigits(b)) + Math.max(a.scale!, b.scale!) <= 38;
}

/** Whether `wide` is the common type of the two. */
export function holds(wide: Type, narrow: Type): boolean {
  if (!isExact(wide) || !isExact(narrow)) return wide.name === narrow.name;
  if (wide.family === "integer" && narrow.family === "decimal") return false;
  return wholeDigits(wide) >= wholeDigits(narrow) && wide.scale! >= narrow.scale!;
}

/** By the table in docs/functions.md, but without the cut to 38 digits. */
export function arithmeticType(operator: string, a: Type, b: Type): Type {
  if (operator === "%" && a.scale === 0 && b.scale === 0) return b;
  if (a.family === "integer" && b.family === "integer") return b.bits! > a.bits! ? b : a;
  const scale = Math.max(a.scale!, b.scale!);
  if (operator === "*") return decimal(a.precision! + b.precision! + 1, a.scale! + b.scale!);
  if (operator === "%") return decimal(Math.min(wholeDigits(a), wholeDigits(b)) + scale, scale);
  if (operator !== "/") return decimal(Math.max(wholeDigits(a), wholeDigits(b)) + scale + 1, scale);
  const quotientScale = Math.max(6, a.scale! + b.precision! + 1);
  return decimal(wholeDigits(a) + b.scale! + quotientScale, quotientScale);
}
