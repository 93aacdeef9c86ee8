import { isExactNumeric, isText, scaleOf, type SqlType } from "../../../data/types.js";
import { isSafe, rangeOfType, strictResult, within } from "../operand.js";
import { shifted } from "./arithmetic.js";
import type { FastPath } from "./fast-path.js";

/** Whether casting changes nothing about any value. */
export function isWiderText(from: SqlType, to: SqlType): boolean {
  return isText(from) && to.kind === "VARCHAR" && to.length >= from.length;
}

export const widenText: FastPath = ({ type }, [arg]) => (isWiderText(arg.type, type) ? { ...arg, type } : undefined);

export const widenExact: FastPath = ({ type }, [arg], { writer }) => {
  if (!isExactNumeric(arg.type) || !isExactNumeric(type) || scaleOf(type) < scaleOf(arg.type)) return undefined;
  const { value, range } = shifted(arg, scaleOf(type) - scaleOf(arg.type));
  const fits = isSafe({ ...arg, range }) && within(range, rangeOfType(type));
  return fits ? strictResult(writer, type, [arg], value, range) : undefined;
};

/** One division of two exactly held numbers rounds correctly. */
export const castToDouble: FastPath = ({ type }, [arg], { writer }) => {
  if (type.kind !== "DOUBLE" || !isExactNumeric(arg.type) || !isSafe(arg) || scaleOf(arg.type) > 15) return undefined;
  return strictResult(writer, type, [arg], `(${arg.value} / ${10 ** scaleOf(arg.type)})`);
};
