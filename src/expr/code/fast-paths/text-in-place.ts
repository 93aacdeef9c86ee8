import { isInteger, isText } from "../../../data/types.js";
import { constantOf } from "../../literal.js";
import { spanOperand } from "../column-operand.js";
import { spanArguments, strictResult, unlessNull } from "../operand.js";
import type { FastPath } from "./fast-path.js";

export const lengthOnBytes: FastPath = (call, [text], { writer }) => {
  if (text.span === undefined || !isText(text.type)) return undefined;
  const count = `${writer.bind(countCodePoints, "countCodePoints")}(${spanArguments(text.span)})`;
  return strictResult(writer, call.type, [text], count);
};

/** SPLIT_INDEX at a constant ASCII character narrows the span instead of making strings. */
export const splitInPlace: FastPath = (call, [{ span, isNull, type }, , index], { writer }) => {
  const [separator, place] = [constantOf(call.args[1]), constantOf(call.args[2])];
  const isOneByte = typeof separator === "string" && separator.length === 1 && separator.charCodeAt(0) < 0x80;
  const isPlace = isInteger(index.type) && typeof place === "number" && place >= 0;
  if (span === undefined || !isText(type) || !isOneByte || !isPlace) return undefined;
  const byte = writer.bind(separator.charCodeAt(0), "separator");
  const seek = `${writer.bind(startOfPart, "startOfPart")}(${spanArguments(span)}, ${byte}, ${index.value})`;
  const start = writer.constant(unlessNull(isNull, seek, "-1"), "start");
  const isMissing = `(${start} < 0)`;
  const rest = `${writer.bind(endOfPart, "endOfPart")}(${spanArguments({ ...span, start })}, ${byte})`;
  const end = writer.constant(unlessNull(isMissing, rest, "-1"), "end");
  return spanOperand(call.type, isMissing, { ...span, start, end });
};

function countCodePoints(bytes: Uint8Array, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) if ((bytes[at] & 0xc0) !== 0x80) count++;
  return count;
}

/** -1 if there is no such part. Empty text has none. */
function startOfPart(bytes: Uint8Array, start: number, end: number, separator: number, index: number): number {
  let left = index;
  let at = start;
  while (left > 0 && at < end) if (bytes[at++] === separator) left--;
  return left > 0 || start === end ? -1 : at;
}

function endOfPart(bytes: Uint8Array, start: number, end: number, separator: number): number {
  let at = start;
  while (at < end && bytes[at] !== separator) at++;
  return at;
}
