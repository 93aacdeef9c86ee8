/** Limits that several formats share. docs/limits.md lists them all. */
import { DataError } from "../../common/errors.js";

/** Of a table whose columns are inferred. */
export const MAX_COLUMNS = 100_000;
/** In one column of a Parquet row group or an Arrow record batch, which is decoded whole. */
const MAX_GROUP_VALUES = 2 ** 28;
/** A Parquet footer, or the header of an Arrow message. */
export const MAX_METADATA_BYTES = 100 * 2 ** 20;

/** The data may well be valid. Whoever knows where it lies adds that. */
export class LimitError extends Error {}

export function checkSize(what: string, bytes: number, limit: number): void {
  if (bytes > limit) throw new LimitError(`${what} takes ${bytes} bytes, and the limit is ${sizeName(limit)}.`);
}

export function checkValueCount(what: string, count: number): void {
  if (count <= MAX_GROUP_VALUES) return;
  throw new LimitError(`${what} has ${count} values in one column, and the limit is ${MAX_GROUP_VALUES}.`);
}

export function checkColumnCount(path: string, count: number): void {
  if (count > MAX_COLUMNS) throw new DataError(`${path} has more columns than the limit of ${MAX_COLUMNS}.`);
}

export function unpacksTooLarge(limit: number): RangeError {
  return new RangeError(`it unpacks to more than ${sizeName(limit)}`);
}

function sizeName(bytes: number): string {
  if (bytes > 0 && bytes % 2 ** 30 === 0) return `${bytes / 2 ** 30} GB`;
  return bytes > 0 && bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MB` : `${bytes} bytes`;
}
