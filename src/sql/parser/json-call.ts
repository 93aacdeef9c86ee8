import { type Position, SqlError } from "../../common/errors.js";
import { STRING } from "../../data/types.js";
import type { Expression } from "../ast.js";
import type { CallForm } from "./call.js";
import type { Cursor } from "./cursor.js";
import { parseExpression } from "./expression.js";
import { functionCall, nullConstant, operation, stringConstant } from "./nodes.js";
import { parseType } from "./type.js";

/** The JSON functions. Their clauses become keywords ahead of the other arguments, with the defaults filled in. */
export const JSON_FORMS: Readonly<Record<string, CallForm>> = {
  JSON_EXISTS: parseExists,
  JSON_VALUE: parseValue,
  JSON_QUERY: parseQuery,
  JSON_OBJECT: builder(parseMember, "NULL"),
  JSON_OBJECTAGG: builder(parseMember, "NULL"),
  JSON_ARRAY: builder(parseElement, "ABSENT"),
  JSON_ARRAYAGG: builder(parseElement, "ABSENT"),
};

interface Behaviour {
  readonly keyword: Expression;
  readonly fallback: Expression;
}

function parseExists(cursor: Cursor, name: string, position: Position): Expression {
  const args = parseDocumentAndPath(cursor);
  const onError = cursor.acceptOneOf("TRUE", "FALSE", "UNKNOWN", "ERROR");
  if (onError !== undefined) cursor.expect("ON", "ERROR");
  return operation(name, [stringConstant(onError ?? "FALSE", position), ...args], position);
}

function parseValue(cursor: Cursor, name: string, position: Position): Expression {
  const args = [...parseDocumentAndPath(cursor), parseReturning(cursor)];
  const [empty, error] = parseBehaviours(cursor, ["NULL", "ERROR", "DEFAULT"]);
  return operation(name, [empty.keyword, error.keyword, ...args, empty.fallback, error.fallback], position);
}

function parseQuery(cursor: Cursor, name: string, position: Position): Expression {
  const args = [...parseDocumentAndPath(cursor), parseReturning(cursor)];
  const wrapper = stringConstant(parseWrapper(cursor), position);
  const [empty, error] = parseBehaviours(cursor, ["NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"]);
  return operation(name, [wrapper, empty.keyword, error.keyword, ...args], position);
}

function parseDocumentAndPath(cursor: Cursor): Expression[] {
  const document = parseExpression(cursor);
  cursor.expect(",");
  return [document, parseExpression(cursor)];
}

/** The result type travels as a NULL of that type. */
function parseReturning(cursor: Cursor): Expression {
  const { position } = cursor;
  const type = cursor.accept("RETURNING") ? parseType(cursor) : STRING;
  return { kind: "cast", name: "CAST", operand: nullConstant(position), type, position };
}

function parseWrapper(cursor: Cursor): string {
  const start = cursor.acceptOneOf("WITHOUT", "WITH");
  if (start === undefined) return "WITHOUT";
  const wrapper = start === "WITH" ? (cursor.acceptOneOf("CONDITIONAL", "UNCONDITIONAL") ?? "UNCONDITIONAL") : start;
  cursor.accept("ARRAY");
  cursor.expect("WRAPPER");
  return wrapper;
}

function parseBehaviours(cursor: Cursor, choices: readonly string[]): [onEmpty: Behaviour, onError: Behaviour] {
  const { position } = cursor;
  const found = new Map<string, Behaviour>();
  for (let choice = cursor.acceptOneOf(...choices); choice !== undefined; choice = cursor.acceptOneOf(...choices)) {
    const fallback = choice === "DEFAULT" ? parseExpression(cursor) : nullConstant(position);
    cursor.expect("ON");
    const event = cursor.expectOneOf("EMPTY", "ERROR");
    if (found.has(event)) throw new SqlError(`ON ${event} is given twice.`, cursor.peek(-1).position);
    found.set(event, { keyword: stringConstant(choice, position), fallback });
  }
  const usual = { keyword: stringConstant("NULL", position), fallback: nullConstant(position) };
  return [found.get("EMPTY") ?? usual, found.get("ERROR") ?? usual];
}

function builder(parseEntry: (cursor: Cursor) => Expression[], usualOnNull: string): CallForm {
  return (cursor, name, position) => {
    const quantifier = name.endsWith("AGG") ? cursor.acceptOneOf("DISTINCT", "ALL") : undefined;
    const isEmpty = cursor.at(")") || cursor.peek(1).key === "ON";
    const entries = isEmpty ? [] : cursor.list(() => parseEntry(cursor)).flat();
    const onNull = cursor.acceptOneOf("NULL", "ABSENT");
    if (onNull !== undefined) cursor.expect("ON", "NULL");
    if (cursor.at("ORDER", "BY")) cursor.unsupported(`ORDER BY inside ${name}`);
    const args = [stringConstant(onNull ?? usualOnNull, position), ...entries];
    return { ...functionCall(name, args, position), distinct: quantifier === "DISTINCT" };
  };
}

function parseMember(cursor: Cursor): Expression[] {
  // KEY is optional, so before VALUE it is a column of that name.
  if (!["VALUE", ":"].includes(cursor.peek(1).key)) cursor.accept("KEY");
  const key = parseExpression(cursor);
  cursor.expectOneOf("VALUE", ":");
  return [key, ...parseElement(cursor)];
}

/** The result of a nested JSON constructor is embedded as JSON, not as a string. */
function parseElement(cursor: Cursor): Expression[] {
  const value = parseExpression(cursor);
  const isJson = value.kind === "function" && ["JSON", "JSON_OBJECT", "JSON_ARRAY"].includes(value.name);
  return [isJson ? operation("$RAW_JSON", [value], value.position) : value];
}
