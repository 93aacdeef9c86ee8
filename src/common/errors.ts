/** A place in a script. Lines and columns count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** The base of every error that Weir raises on purpose. Any other error is a bug or comes from the system. */
export class WeirError extends Error {
  override name = "WeirError";
}

/** The statement is wrong or unsupported. Running it again cannot help. */
export class SqlError extends WeirError {
  override name = "SqlError";

  constructor(
    message: string,
    readonly position?: Position,
  ) {
    super(message);
  }
}

/** The data is wrong for the statement: a malformed file, a failed cast, a zero divisor. Never retried. */
export class DataError extends WeirError {
  override name = "DataError";

  constructor(
    message: string,
    /** The expression that met the value, when there is one. */
    readonly position?: Position,
  ) {
    super(message);
  }
}

/** The job could not be carried out: too few slots, or more failures than the restart strategy allows. */
export class JobError extends WeirError {
  override name = "JobError";
}

export class CancelledError extends WeirError {
  override name = "CancelledError";

  constructor(
    message = "The statement was cancelled.",
    /** The path of the savepoint that a stream took as it stopped. */
    readonly savepoint?: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
