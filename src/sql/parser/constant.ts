import { type Position, SqlError } from "../../common/errors.js";
import type { Constant, Expression } from "../ast.js";
import type { Cursor } from "./cursor.js";
import { parseIntervalConstant } from "./interval.js";
import { nullConstant, stringConstant } from "./nodes.js";

/** A literal, if one comes next. */
export function parseConstant(cursor: Cursor): Expression | undefined {
  const { kind, key, position } = cursor.peek();
  const constant = (form: Constant["form"], text: string): Constant => ({ kind: "constant", form, text, position });
  if (kind === "number" || kind === "binary") return constant(kind, cursor.next().text);
  if (kind === "string" || kind === "unicode") return parseString(cursor);
  // The sign is part of the literal, so that -2147483648 is an INT.
  if (key === "-" && cursor.peek(1).kind === "number")
    return constant("number", cursor.next().text + cursor.next().text);
  if (key === "TRUE" || key === "FALSE") return constant("boolean", cursor.next().key);
  if (key === "NULL") return nullConstant(cursor.next().position);
  if (key === "DATE" || key === "TIME" || key === "TIMESTAMP" || key === "TIMESTAMP_LTZ") {
    if (cursor.accept("TIMESTAMP", "WITH", "LOCAL", "TIME", "ZONE")) return constant("TIMESTAMP_LTZ", cursor.string());
    if (cursor.peek(1).kind !== "string") return undefined;
    cursor.next();
    return constant(key, cursor.string());
  }
  return key === "INTERVAL" ? parseIntervalConstant(cursor) : undefined;
}

/** As in standard SQL, a string continues in a string that starts on a later line. */
function parseString(cursor: Cursor): Constant {
  const { kind, text: first, position } = cursor.next();
  let text = first;
  while (cursor.peek().kind === "string" && cursor.peek().startsLine) text += cursor.next().text;
  if (kind === "string") return stringConstant(text, position);
  return stringConstant(unescapeUnicode(text, cursor.accept("UESCAPE") ? cursor.string() : "\\", position), position);
}

function unescapeUnicode(text: string, escape: string, position: Position): string {
  if (!/^[^\s\da-f+'"]$/i.test(escape)) throw new SqlError(`'${escape}' cannot be an escape character.`, position);
  const mark = `\\u${escape.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const escapes = new RegExp(`${mark}(${mark}|[\\da-fA-F]{4}|\\+(?:0[\\da-fA-F]|10)[\\da-fA-F]{4})?`, "g");
  return text.replace(escapes, (_, code?: string) => {
    if (code === undefined) throw new SqlError(`Expected four hexadecimal digits after '${escape}'.`, position);
    return code === escape ? escape : String.fromCodePoint(parseInt(code, 16));
  });
}
