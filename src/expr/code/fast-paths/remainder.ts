import { isInteger } from "../../../data/types.js";
import { constantOf } from "../../literal.js";
import { isSafe, rangeOfType, strictResult, within } from "../operand.js";
import type { FastPath } from "./fast-path.js";

/** `%` of an integer by a positive constant, which cannot fail. */
export const remainderByConstant: FastPath = (call, [dividend, divisor], { writer }) => {
  const modulus = constantOf(call.args[1]);
  const areIntegers = [call, dividend, divisor].every(({ type }) => isInteger(type));
  if (!areIntegers || !isSafe(dividend) || typeof modulus !== "number" || modulus <= 0) return undefined;
  const range = [1 - modulus, modulus - 1] as const;
  if (!within(range, rangeOfType(call.type))) return undefined;
  // Adding zero turns the -0 of `-4 % 2` into 0.
  return strictResult(writer, call.type, [dividend], `(${dividend.value} % ${divisor.value} + 0)`, range);
};
