import { DataError, SqlError } from "../common/errors.js";
import { SECRET_KEY } from "../sql/catalog/secrets.js";
import { renderError } from "../sql/render-error.js";

export interface Script {
  readonly text: string;
  /** Where the text came from, such as a file's path. */
  readonly name?: string;
  /** Starts over, instead of resuming an earlier run. */
  readonly fresh?: boolean;
}

/** Adds the place to the message of an error that has one: line, column, the text there and a caret. */
export function locateError(error: unknown, { text, name }: Script): unknown {
  if (!(error instanceof SqlError || error instanceof DataError) || error.position === undefined) return error;
  const message = renderError(error, maskSecrets(text), name);
  return new (error instanceof SqlError ? SqlError : DataError)(message, error.position);
}

const OPTION_ASSIGNMENT = /('([\w.-]+)'\s*=\s*')([^']*(?:''[^']*)*)/g;

/** Stars out the values of options such as 'password', and keeps every position. */
export function maskSecrets(text: string, mask = (value: string): string => value.replace(/./gu, "*")): string {
  return text.replace(OPTION_ASSIGNMENT, (assignment, start: string, key: string, value: string) =>
    SECRET_KEY.test(key) ? start + mask(value) : assignment,
  );
}
