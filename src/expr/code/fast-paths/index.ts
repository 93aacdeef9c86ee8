import { exactArithmetic, floatingArithmetic } from "./arithmetic.js";
import { castToDouble, widenExact, widenText } from "./cast.js";
import { compare, notDistinct } from "./comparison.js";
import { testPerEntry } from "./dictionary.js";
import type { FastPath } from "./fast-path.js";
import { finishSafeSum } from "./finish-sum.js";
import { likeOnBytes } from "./like.js";
import { isFalseTest, isNullTest, isTrueTest, negation } from "./logic.js";
import { remainderByConstant } from "./remainder.js";
import { substringInPlace } from "./substring.js";
import { lengthOnBytes, splitInPlace } from "./text-in-place.js";

/** By function name. The first that applies is taken; each must agree with the function's plain implementation. */
export const fastPaths = new Map<string, readonly FastPath[]>([
  ["+", [exactArithmetic, floatingArithmetic]],
  ["-", [exactArithmetic, floatingArithmetic]],
  ["*", [exactArithmetic, floatingArithmetic]],
  ["/", [floatingArithmetic]],
  ["%", [remainderByConstant]],
  ["=", [testPerEntry, compare]],
  ["<>", [testPerEntry, compare]],
  ["<", [testPerEntry, compare]],
  ["<=", [testPerEntry, compare]],
  [">", [testPerEntry, compare]],
  [">=", [testPerEntry, compare]],
  ["IS NOT DISTINCT FROM", [notDistinct]],
  ["NOT", [negation]],
  ["IS NULL", [isNullTest]],
  ["IS TRUE", [isTrueTest]],
  ["IS FALSE", [isFalseTest]],
  ["CAST", [widenText, widenExact, castToDouble]],
  ["LIKE", [testPerEntry, likeOnBytes]],
  ["SUBSTRING", [substringInPlace]],
  ["$FINISH_SUM", [finishSafeSum]],
  ["SPLIT_INDEX", [splitInPlace]],
  ["CHAR_LENGTH", [lengthOnBytes]],
]);
