import type { SqlType } from "../data/types.js";
import type { Value } from "../data/value.js";
import type { UserFunctions } from "./user/user-function.js";

/** What is known about an argument before any row is read. */
export interface Argument {
  readonly type: SqlType;
  /** The value of a literal; `undefined` for anything else. */
  readonly constant?: Value;
}

/** How a call is typed. The caller casts each argument to its parameter's type. */
export interface Signature {
  readonly parameters: readonly SqlType[];
  readonly result: SqlType;
}

/** A call after those casts. */
export interface TypedCall {
  readonly args: readonly Argument[];
  readonly result: SqlType;
}

/** What a statement fixes for all of its tasks and attempts. */
export interface QueryContext {
  readonly timeZone: string;
  /** When the statement began, for CURRENT_TIMESTAMP and its kin. */
  readonly startMs: number;
  /** The JavaScript functions that the statement calls. */
  readonly userFunctions?: UserFunctions;
}

export interface FunctionContext extends QueryContext {
  /** Tells the user once per statement, however often it is called with the same text. */
  warn(message: string): void;
  /** In a stream: the watermark that holds where the function is called, and the task's clock. */
  readonly watermark?: number;
  nowMs?(): number;
  /** In a slot: what its module exports for each of `userFunctions`, or the error that loading it gave. */
  readonly userExports?: ReadonlyMap<string, object>;
}

/** Called from generated loops. Bad data raises a `DataError`. */
export type Implementation = (...values: never[]) => Value;

export interface ScalarFunction {
  /** In upper case. A name that starts with `$` is for the binder and planner only. */
  readonly name: string;
  readonly aliases?: readonly string[];
  /** Raises a `SqlError` without a position, which the binder adds, if the arguments do not fit. */
  resolve(args: readonly Argument[]): Signature;
  /** Runs once per task, so this is the place to compile a constant pattern. */
  implement(call: TypedCall, context: FunctionContext): Implementation;
  /** Unless this is set, any NULL argument gives NULL, and the implementation is not called. */
  readonly acceptsNulls?: boolean;
  /** May make an object for each character of an argument, as `split` and `replace` do, and so needs far more heap. */
  readonly cutsText?: boolean;
  /** Gives different results for the same arguments within a statement, so a call is never folded, moved or shared. */
  readonly volatile?: boolean;
}

/** The running result of one group or frame. */
export interface Accumulator {
  /** Sees every row, NULLs included. */
  add(...values: never[]): void;
  /** Takes back a row that was added. Only where that gives exactly the result of the other rows. */
  remove?(...values: never[]): void;
  /** May be called between rows, and must not share mutable state with what it returns. */
  result(): Value;
}

export interface AggregateFunction {
  readonly name: string;
  readonly aliases?: readonly string[];
  resolve(args: readonly Argument[]): Signature;
  implement(call: TypedCall, context: FunctionContext): () => Accumulator;
  /** For a function that picks one of the values that are not NULL: whether a later one wins over an earlier one. */
  readonly replaces?: (value: Value, kept: Value) => boolean;
}

/** One sorted partition of an OVER window. Rows count from 0. */
export interface WindowPartition {
  readonly length: number;
  argument(index: number, row: number): Value;
  /** The first row that ties with `row` in the window's order, and the one after the last. */
  peersStart(row: number): number;
  peersEnd(row: number): number;
}

/** A function that only exists with OVER, such as RANK or LAG. It ignores the frame. */
export interface WindowFunction {
  readonly name: string;
  resolve(args: readonly Argument[]): Signature;
  /** Gives, for a partition, a function that is then called with each of its rows in order. */
  implement(call: TypedCall, context: FunctionContext): (partition: WindowPartition) => (row: number) => Value;
}
