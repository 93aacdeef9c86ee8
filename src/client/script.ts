import { DataError, SqlError } from "../common/errors.js";
import { concealIn } from "../options/variables.js";
import { maskMistypedSecrets } from "../sql/catalog/mistyped-secrets.js";
import { maskSecrets } from "../sql/catalog/secrets.js";
import { renderError } from "../sql/render-error.js";

export interface Script {
  readonly text: string;
  /** Where the text came from, such as a file's path. */
  readonly name?: string;
  /** Starts over, instead of resuming an earlier run. */
  readonly fresh?: boolean;
  /** Where relative paths start, if not where the session says. */
  readonly directory?: string;
}

/** Adds the place to the message of an error that has one: line, column, the text there and a caret. */
export function locateError(error: unknown, { text, name }: Script): unknown {
  concealIn(error);
  if (!(error instanceof SqlError || error instanceof DataError) || error.position === undefined) return error;
  const message = renderError(error, maskSecrets(maskMistypedSecrets(text)), name);
  return new (error instanceof SqlError ? SqlError : DataError)(message, error.position);
}
