/** For formats whose files name and type their own columns. */
import { DataError, messageOf, SqlError, WeirError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { asClause } from "../../common/sentences.js";
import type { Column } from "../../data/batch.js";
import {
  BIGINT,
  decimal,
  type Field,
  INT,
  isExactNumeric,
  quoteName,
  SMALLINT,
  type SqlType,
  STRING,
  TINYINT,
  typeName,
} from "../../data/types.js";
import { constantColumn } from "../columns/constant.js";
import { converter, fieldFinder, holdsAsItIs } from "../columns/convert.js";
import type { FileSchema, Warnings } from "./format.js";
import { checkColumnCount, LimitError } from "./limits.js";

export const MAX_NESTING = 100;
/** For each file. A suggestion compares a name with all the others. */
const MAX_SUGGESTIONS = 5;
/** How the engine and Node speak of a read outside a buffer. */
const OUT_OF_BOUNDS = /bounds|out of range|typed array length|start offset/i;

export interface StoredColumn {
  readonly name: string;
  /** `undefined` if no SQL type stands for it. */
  readonly type: SqlType | undefined;
}

/** A wanted column, as one file provides it. */
export interface BoundColumn {
  /** Its position in the file, or -1. */
  readonly source: number;
  /** Gives the declared type. `decode` gives the stored one, and is not called if the file lacks the column. */
  read(rows: number, decode: () => Column): Column;
}

/** Matches by name. As in Flink, a column that the file lacks is NULL, so that tables can gain columns. */
export function bindColumns(
  path: string,
  stored: readonly StoredColumn[],
  { fields: wanted, inferred }: Omit<FileSchema, "options">,
  context: Warnings,
): BoundColumn[] {
  const find = fieldFinder(stored);
  const names = stored.map(({ name }) => name);
  let missing = 0;
  return wanted.map(({ name, type }) => {
    const source = find(name);
    if (source < 0) {
      const suggestion = missing++ < MAX_SUGGESTIONS ? didYouMean(name, names) : "";
      context.warn(`Some files have no column ${quoteName(name)}, so it is NULL in their rows.${suggestion}`);
      return { source, read: (rows) => constantColumn(type, null, rows) };
    }
    const from = stored[source].type;
    const convert = from && converter(from, type);
    if (convert === undefined) {
      const found = from === undefined ? "has a type that is not supported" : `is ${typeName(from)}`;
      throw new DataError(`${path}: column ${quoteName(name)} ${found}, and cannot be read as ${typeName(type)}.`);
    }
    if (inferred && from && mayLose(from, type)) {
      const types = `${typeName(from)}, but ${typeName(type)} in the first file`;
      throw new DataError(`${path}: column ${quoteName(name)} is ${types}. Declare the table to choose its type.`);
    }
    const read: BoundColumn["read"] = (rows, decode) => {
      try {
        return convert(decode(), rows);
      } catch (error) {
        const isPlain = error instanceof WeirError || error instanceof LimitError;
        const cause = isPlain ? error.message : `the file is damaged (${damageOf(error)}).`;
        throw new DataError(`${path}: cannot read column ${quoteName(name)}: ${cause}`);
      }
    };
    return { source, read };
  });
}

/** Conversions to exact numbers check each value. */
function mayLose(from: SqlType, to: SqlType): boolean {
  return from.kind !== "NULL" && !holdsAsItIs(declarable(from), to) && !isExactNumeric(to);
}

/** No table can have the type NULL, which writers give to columns without values. */
function declarable(type: SqlType): SqlType {
  switch (type.kind) {
    case "NULL":
      return STRING;
    case "ARRAY":
      return { ...type, element: declarable(type.element) };
    case "MAP":
      return { ...type, key: declarable(type.key), value: declarable(type.value) };
    case "ROW":
      return { ...type, fields: type.fields.map((field) => ({ ...field, type: declarable(field.type) })) };
    default:
      return type;
  }
}

export function fieldsOf(path: string, stored: readonly StoredColumn[]): Field[] {
  checkColumnCount(path, stored.length);
  const names = new Set<string>();
  return stored.map(({ name, type }) => {
    if (names.size === names.add(name).size) throw new SqlError(`${path} has two columns named ${quoteName(name)}.`);
    if (type !== undefined) return { name, type: declarable(type) };
    throw new SqlError(`${path}: the type of column ${quoteName(name)} is not supported. Declare a table without it.`);
  });
}

/** For errors that a library raises on bytes that it cannot make sense of. */
export function unreadable(path: string, format: string, error: unknown): WeirError {
  if (error instanceof WeirError) return error;
  if (error instanceof LimitError) return new DataError(`Cannot read ${path}: ${error.message}`);
  return new DataError(`${path} is not a valid ${format} file: ${damageOf(error)}.`);
}

/** The libraries leave it to the engine to notice what a file lacks, and its words would mean nothing to a user. */
function damageOf(error: unknown): string {
  if (error instanceof TypeError) return "its metadata is incomplete";
  const message = asClause(messageOf(error));
  return error instanceof RangeError && OUT_OF_BOUNDS.test(message) ? "an offset or a size is wrong" : message;
}

/** The narrowest type that holds every integer of 8, 16, 32 or 64 bits. */
export function integerOfWidth(bits: number, signed: boolean): SqlType | undefined {
  if (![8, 16, 32, 64].includes(bits)) return undefined;
  return [TINYINT, SMALLINT, INT, BIGINT, decimal(20, 0)][Math.log2(bits / 8) + Number(!signed)];
}
