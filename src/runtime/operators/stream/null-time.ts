import { DataError } from "../../../common/errors.js";

const PROBLEM = "is NULL in a row. Filter such rows out, or use COALESCE.";

export function nullTimeError(column: string): DataError {
  return new DataError(`The time column '${column}' ${PROBLEM}`);
}

/** An error that has left its task keeps only its kind and its words. */
export function isAboutNullTime(error: unknown): error is DataError {
  return error instanceof DataError && error.message.endsWith(PROBLEM);
}
