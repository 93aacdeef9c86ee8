import { MAX_PRECISION } from "../../../data/types.js";
import { isSafe } from "../operand.js";
import type { FastPath } from "./fast-path.js";

/** A sum that is a safe integer cannot have overflowed a BIGINT or the widest DECIMAL. */
export const finishSafeSum: FastPath = ({ type }, [sum]) => {
  const isWide = type.kind === "BIGINT" || (type.kind === "DECIMAL" && type.precision === MAX_PRECISION);
  return isWide && isSafe(sum) ? { ...sum, type } : undefined;
};
