/** What a module exports for `CREATE FUNCTION`. All of it is public. */

export interface FunctionSignature {
  /** The SQL type of each argument, such as `"DECIMAL(10, 2)"`. */
  readonly parameters: readonly string[];
  /** Unless this is set, the function is not called with a NULL argument: it gives NULL, no rows, or skips the row. */
  readonly acceptsNulls?: boolean;
}

/** Gives one value for each row. */
export interface ScalarFunction<Arguments extends unknown[] = never[]> extends FunctionSignature {
  /** The SQL type of the result. */
  readonly returns: string;
  /** Set it to false if equal arguments may give different results. */
  readonly deterministic?: boolean;
  evaluate(...values: Arguments): unknown;
}

/** Gives any number of rows for each row. */
export interface TableFunction<Arguments extends unknown[] = never[]> extends FunctionSignature {
  /** The names and SQL types of the columns, such as `"word STRING, place INT"`. */
  readonly columns: string;
  /** Set it to false if equal arguments may give different rows. */
  readonly deterministic?: boolean;
  rows(...values: Arguments): Iterable<object>;
}

/**
 * Gives one value for a group, or NULL if the group has no rows. `State` is plain data that `structuredClone` keeps
 * whole. A method that is given a state may change it, and returns the new one.
 */
export interface AggregateFunction<State = unknown, Arguments extends unknown[] = never[]> extends FunctionSignature {
  /** The SQL type of the result. */
  readonly returns: string;
  create(): State;
  add(state: State, ...values: Arguments): State;
  /** Takes back a row that was added. Without it, a stream with updates keeps its rows. */
  retract?(state: State, ...values: Arguments): State;
  /** Takes in the rows of `other`. Without it, a stream keeps the rows of its windows. */
  merge?(state: State, other: State): State;
  /** May be called between rows, and so must not change the state. */
  result(state: State): unknown;
}
