import { BOOLEAN } from "../../../data/types.js";
import { isFalse, isTrue, NEVER, operand } from "../operand.js";
import type { FastPath } from "./fast-path.js";

export const negation: FastPath = (_call, [{ isNull, value }]) => operand(BOOLEAN, isNull, `(!${value})`);

export const isNullTest: FastPath = (_call, [arg]) => operand(BOOLEAN, NEVER, arg.isNull);

export const isTrueTest: FastPath = (_call, [arg]) => operand(BOOLEAN, NEVER, isTrue(arg));

export const isFalseTest: FastPath = (_call, [arg]) => operand(BOOLEAN, NEVER, isFalse(arg));
