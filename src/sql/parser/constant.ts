import { type Position, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { Constant, Expression, IntervalConstant } from "../ast.js";
import type { Cursor } from "./cursor.js";
import { INTERVAL_UNITS } from "./keywords.js";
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
  return key === "INTERVAL" ? parseInterval(cursor) : undefined;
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

function parseInterval(cursor: Cursor): IntervalConstant | undefined {
  const sign = cursor.peek(1).key;
  const ahead = sign === "-" || sign === "+" ? 2 : 1;
  const { kind, text } = cursor.peek(ahead);
  const hasUnit = INTERVAL_UNITS.has(singular(cursor.peek(ahead + 1).key));
  if (kind !== "string" && !(kind === "number" && hasUnit)) return undefined;
  const { position } = cursor;
  for (let skipped = 0; skipped <= ahead; skipped++) cursor.next();
  return { kind: "interval", text, negated: sign === "-", ...parseIntervalUnits(cursor), position };
}

/** Precisions, as in `DAY(3)`, are read and have no effect. */
export function parseIntervalUnits(cursor: Cursor): { from: string; to: string } {
  const parseUnitAndPrecision = (): string => {
    const unit = parseUnit(cursor, INTERVAL_UNITS);
    const parseDigits = (): unknown => (cursor.peek().kind === "number" ? cursor.next() : cursor.fail("a precision"));
    if (cursor.at("(")) cursor.parenthesized(() => cursor.list(parseDigits));
    return unit;
  };
  const from = parseUnitAndPrecision();
  return { from, to: cursor.accept("TO") ? parseUnitAndPrecision() : from };
}

export function parseUnit(cursor: Cursor, units: ReadonlySet<string>): string {
  const { kind, key } = cursor.peek();
  const unit = singular(key.replace(/^SQL_TSI_/, ""));
  if (!units.has(unit)) cursor.fail("a unit of time such as DAY", kind === "word" ? didYouMean(key, units) : "");
  cursor.next();
  return unit;
}

function singular(unit: string): string {
  return unit.replace(/S$/, "");
}
