import { MAX_SAFE } from "../../data/exact.js";
import { type SqlType, storageOf } from "../../data/types.js";
import { encodeUtf8 } from "../../data/utf8.js";
import type { Value } from "../../data/value.js";
import type { FunctionWriter } from "./function-writer.js";

/** A SQL value inside generated code. Each string is a JavaScript expression without side effects. */
export interface Operand {
  readonly type: SqlType;
  /** `NEVER` if the value cannot be NULL. The other expressions may only be evaluated where this one is false. */
  readonly isNull: string;
  /** Gives a `Value`. */
  readonly value: string;
  /** Bounds of an exact value, from its type, its encoding and the arithmetic that led to it. */
  readonly range: Range;
  /** Text or binary that can be read in place, without making `value`. */
  readonly span?: Span;
  readonly coded?: DictionaryCode;
  /** Set where the span is a whole row of a `BytesColumn`, which is the same throughout a call. */
  readonly stored?: { readonly column: string; readonly row: string };
}

export type Range = readonly [min: number, max: number];

export interface Span {
  readonly bytes: string;
  readonly start: string;
  readonly end: string;
}

export interface DictionaryCode {
  readonly code: string;
  /** Gives a `BytesColumn`, and is the same throughout a call. */
  readonly dictionary: string;
  /** There are at most `SMALL_DICTIONARY` entries. */
  readonly small: boolean;
}

export const SMALL_DICTIONARY = 256;

export const NEVER = "false";

export const SAFE_RANGE: Range = [-MAX_SAFE, MAX_SAFE];

export const signedRange = (bits: number): Range => [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1];

export function rangeOfType(type: SqlType): Range {
  switch (type.kind) {
    case "TINYINT":
      return signedRange(8);
    case "SMALLINT":
      return signedRange(16);
    case "INT":
    case "DATE":
    case "TIME":
      return signedRange(32);
    case "BIGINT":
      return signedRange(64);
    case "DECIMAL":
      return [1 - 10 ** type.precision, 10 ** type.precision - 1];
    default:
      return [-Infinity, Infinity];
  }
}

export function within(inner: Range, outer: Range): boolean {
  return inner[0] >= outer[0] && inner[1] <= outer[1];
}

export function intersection(a: Range, b: Range): Range {
  return [Math.max(a[0], b[0]), Math.min(a[1], b[1])];
}

/** Whether an exact value is sure to be a `number` rather than a `bigint`. */
export function isSafe(operand: Operand): boolean {
  return within(operand.range, SAFE_RANGE);
}

export function operand(type: SqlType, isNull: string, value: string, range: Range = rangeOfType(type)): Operand {
  return { type, isNull, value, range };
}

/** For an expression that gives a `Value` or `null`. */
export function boxedOperand(type: SqlType, value: string): Operand {
  return operand(type, `(${value} === null)`, value);
}

export function boxed({ isNull, value }: Operand): string {
  return unlessNull(isNull, value, "null");
}

export function literalOperand(writer: FunctionWriter, type: SqlType, value: Value): Operand {
  if (value === null) return operand(type, "true", fillerOf(type), [0, 0]);
  if (typeof value === "boolean") return operand(type, NEVER, String(value));
  const name = writer.bind(value, "literal");
  if (storageOf(type) === "exact") return operand(type, NEVER, name, [Number(value), Number(value)]);
  if (typeof value !== "string") return operand(type, NEVER, name);
  const bytes = writer.bind(encodeUtf8(value), "literalBytes");
  return { ...operand(type, NEVER, name), span: { bytes, start: "0", end: `${bytes}.length` } };
}

/** What a variable holds while its value is NULL: something of the same kind, so that numbers stay unboxed. */
export function fillerOf(type: SqlType): string {
  const storage = storageOf(type);
  return storage === "boolean" ? "false" : storage === "exact" || storage === "floating" ? "0" : "null";
}

export function anyNull(operands: readonly Operand[]): string {
  const tests = [...new Set(operands.map((each) => each.isNull))].filter((test) => test !== NEVER);
  return tests.length > 1 ? `(${tests.join(" || ")})` : (tests[0] ?? NEVER);
}

export function unlessNull(isNull: string, value: string, otherwise: string): string {
  return isNull === NEVER ? value : `(${isNull} ? ${otherwise} : ${value})`;
}

export function isTrue({ isNull, value }: Operand): string {
  return isNull === NEVER ? value : `(!${isNull} && ${value})`;
}

export function isFalse({ isNull, value }: Operand): string {
  return isNull === NEVER ? `(!${value})` : `(!${isNull} && !${value})`;
}

/** The result of an operation that cannot fail, and is NULL exactly when an input is. */
export function strictResult(
  writer: FunctionWriter,
  type: SqlType,
  inputs: readonly Operand[],
  value: string,
  range?: Range,
): Operand {
  const isNull = writer.constant(anyNull(inputs), "isNull");
  return operand(type, isNull, writer.constant(unlessNull(isNull, value, fillerOf(type))), range);
}

export function spanArguments({ bytes, start, end }: Span): string {
  return `${bytes}, ${start}, ${end}`;
}
