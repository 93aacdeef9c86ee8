import type { Position } from "../../common/errors.js";
import type { Expression, FunctionCall } from "../ast.js";
import { parseUnit } from "./interval.js";
import type { Cursor } from "./cursor.js";
import { parseExpression, parseExpressions, parseOperand } from "./expression.js";
import { JSON_FORMS } from "./json-call.js";
import { TIME_UNITS } from "./keywords.js";
import { functionCall, operation, stringConstant } from "./nodes.js";
import { atParenthesizedQuery, parseParenthesizedQuery } from "./query.js";
import { parseType } from "./type.js";
import { parseWindow } from "./window.js";

/** Parses what is between the parentheses of a call that has keywords among its arguments. */
export type CallForm = (cursor: Cursor, name: string, position: Position) => Expression;

const FORMS: ReadonlyMap<string, CallForm> = new Map(
  Object.entries<CallForm>({
    CAST: parseCast,
    TRY_CAST: parseCast,
    ROW: (cursor, name, position) => operation(name, parseExpressions(cursor), position),
    EXTRACT: parseExtract,
    FLOOR: parseRounding,
    CEIL: parseRounding,
    CEILING: parseRounding,
    TIMESTAMPADD: parseUnitFirst,
    TIMESTAMPDIFF: parseUnitFirst,
    TRIM: parseTrim,
    POSITION: separatedBy("IN", "FROM"),
    SUBSTRING: separatedBy("FROM", "FOR"),
    OVERLAY: separatedBy("PLACING", "FROM", "FOR"),
    ...JSON_FORMS,
  }),
);

/** Whether a call of this name has a syntax of its own. */
export const hasOwnSyntax = (name: string): boolean => FORMS.has(name);

/** A name followed by parentheses. */
export function parseCall(cursor: Cursor): Expression {
  const { key, text, position } = cursor.next();
  if (key === "EXISTS") return { kind: "subquery", use: "exists", query: parseParenthesizedQuery(cursor), position };
  const name = text.toUpperCase();
  if (["ARRAY", "MAP", "MULTISET"].includes(name) && atParenthesizedQuery(cursor))
    cursor.unsupported(`${name} of a subquery`, position);
  const call = cursor.parenthesized(() => (FORMS.get(name) ?? parseArguments)(cursor, name, position));
  return call.kind === "function" ? parseSuffixes(cursor, call) : call;
}

function parseArguments(cursor: Cursor, name: string, position: Position): FunctionCall {
  if (cursor.accept("*")) return { ...functionCall(name, [], position), star: true };
  const distinct = cursor.acceptOneOf("DISTINCT", "ALL") === "DISTINCT";
  if (cursor.at("SELECT")) cursor.fail("an expression", " A subquery needs parentheses of its own.");
  const args = cursor.at(")") && !distinct ? [] : parseExpressions(cursor);
  if (cursor.at("=>")) cursor.unsupported(`A named argument of ${name}`);
  if (cursor.at("ORDER", "BY")) cursor.unsupported(`ORDER BY inside ${name}`);
  return { ...functionCall(name, args, position), distinct, nulls: parseNullTreatment(cursor) };
}

function parseSuffixes(cursor: Cursor, call: FunctionCall): FunctionCall {
  const nulls = call.nulls ?? parseNullTreatment(cursor);
  if (cursor.at("WITHIN", "GROUP")) cursor.unsupported("WITHIN GROUP");
  let filter: Expression | null = null;
  if (cursor.accept("FILTER", "(")) {
    cursor.expect("WHERE");
    filter = parseExpression(cursor);
    cursor.expect(")");
  }
  return { ...call, nulls, filter, over: cursor.accept("OVER") ? parseWindow(cursor) : null };
}

function parseNullTreatment(cursor: Cursor): FunctionCall["nulls"] {
  if (cursor.accept("IGNORE", "NULLS")) return "ignore";
  return cursor.accept("RESPECT", "NULLS") ? "respect" : null;
}

function parseCast(cursor: Cursor, name: string, position: Position): Expression {
  const operand = parseExpression(cursor);
  cursor.expect("AS");
  return { kind: "cast", name: name === "CAST" ? name : "TRY_CAST", operand, type: parseType(cursor), position };
}

function parseExtract(cursor: Cursor, name: string, position: Position): Expression {
  const unit = parseUnitKeyword(cursor);
  cursor.expect("FROM");
  return operation(name, [unit, parseExpression(cursor)], position);
}

function parseRounding(cursor: Cursor, name: string, position: Position): Expression {
  const args = parseExpressions(cursor);
  if (!cursor.accept("TO")) return operation(name, args, position);
  return operation(name === "FLOOR" ? "$FLOOR_TO" : "$CEIL_TO", [parseUnitKeyword(cursor), ...args], position);
}

function parseUnitFirst(cursor: Cursor, name: string, position: Position): Expression {
  const unit = parseUnitKeyword(cursor);
  cursor.expect(",");
  return operation(name, [unit, ...parseExpressions(cursor)], position);
}

function parseUnitKeyword(cursor: Cursor): Expression {
  const { position } = cursor;
  return stringConstant(parseUnit(cursor, TIME_UNITS), position);
}

function parseTrim(cursor: Cursor, name: string, position: Position): Expression {
  const side = cursor.acceptOneOf("BOTH", "LEADING", "TRAILING") ?? "BOTH";
  const space = stringConstant(" ", position);
  const first = cursor.at("FROM") ? space : parseExpression(cursor);
  const args = cursor.accept("FROM") ? [first, parseExpression(cursor)] : [space, first];
  return operation(name, [stringConstant(side, position), ...args], position);
}

/** Arguments with these keywords, or commas, between them. */
function separatedBy(...keywords: readonly string[]): CallForm {
  return (cursor, name, position) => {
    const args = [parseOperand(cursor)];
    for (const keyword of keywords) {
      if (cursor.acceptOneOf(keyword, ",") === undefined) break;
      args.push(parseOperand(cursor));
    }
    return operation(name, args, position);
  };
}
