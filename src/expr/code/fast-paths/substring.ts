import { isText } from "../../../data/types.js";
import { constantOf } from "../../literal.js";
import { spanOperand } from "../column-operand.js";
import { spanArguments, unlessNull } from "../operand.js";
import type { FastPath } from "./fast-path.js";

/** SUBSTRING at constant, positive positions narrows the span instead of making a string. */
export const substringInPlace: FastPath = (call, [{ span, isNull, type }, from, count], { writer }) => {
  const positive = call.args
    .slice(1)
    .every((arg) => typeof constantOf(arg) === "number" && Number(constantOf(arg)) > 0);
  if (span === undefined || !isText(type) || !positive) return undefined;
  const start = writer.constant(
    unlessNull(isNull, `skipCodePoints(${spanArguments(span)}, ${from.value} - 1)`, "0"),
    "start",
  );
  const rest = { ...span, start };
  if (count === undefined) return spanOperand(call.type, isNull, rest);
  const end = writer.constant(unlessNull(isNull, `skipCodePoints(${spanArguments(rest)}, ${count.value})`, "0"), "end");
  return spanOperand(call.type, isNull, { ...rest, end });
};
