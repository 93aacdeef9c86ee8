import { BOOLEAN, isExactNumeric, isFloating, sameType, scaleOf, storageOf } from "../../../data/types.js";
import { equalKeys, order } from "../key-code.js";
import { isSafe, NEVER, type Operand, operand, strictResult } from "../operand.js";
import { shifted } from "./arithmetic.js";
import type { FastPath } from "./fast-path.js";

const JAVASCRIPT_OPERATORS: Readonly<Record<string, string>> = { "=": "===", "<>": "!==" };

export const compare: FastPath = (call, args, { writer }) => {
  const pair = comparable(args);
  if (pair === undefined) return undefined;
  const [left, right] = pair;
  const operator = JAVASCRIPT_OPERATORS[call.name] ?? call.name;
  const result = (test: string): Operand => strictResult(writer, BOOLEAN, args, test);
  if (storageOf(left.type) !== "text") return result(`(${left.value} ${operator} ${right.value})`);
  if (call.name !== "=" && call.name !== "<>") return result(`(${order(left, right)} ${operator} 0)`);
  const equal = equalKeys({ ...left, isNull: NEVER }, { ...right, isNull: NEVER });
  return result(call.name === "=" ? equal : `(!${equal})`);
};

export const notDistinct: FastPath = (_call, args, { writer }) => {
  const pair = comparable(args);
  if (pair === undefined || isFloating(pair[0].type)) return undefined;
  return operand(BOOLEAN, NEVER, writer.constant(equalKeys(...pair)));
};

/** The two operands in forms that can be compared as they are. */
function comparable([left, right]: readonly Operand[]): [Operand, Operand] | undefined {
  if (isExactNumeric(left.type) && isExactNumeric(right.type)) {
    const scale = Math.max(scaleOf(left.type), scaleOf(right.type));
    const [a, b] = [left, right].map((side) => shifted(side, scale - scaleOf(side.type)));
    return (a === left || isSafe(a)) && (b === right || isSafe(b)) ? [a, b] : undefined;
  }
  const storage = storageOf(left.type);
  if (storage !== storageOf(right.type)) return undefined;
  const direct =
    storage === "exact" ? sameType(left.type, right.type) : ["boolean", "floating", "text"].includes(storage);
  return direct ? [left, right] : undefined;
}
