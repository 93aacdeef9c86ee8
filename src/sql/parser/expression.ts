import { type Position, SqlError } from "../../common/errors.js";
import type { Case, Expression, Quantified } from "../ast.js";
import { parseCall } from "./call.js";
import { parseConstant } from "./constant.js";
import type { Cursor } from "./cursor.js";
import { atIntervalCount, parseScaledInterval, withIntervalUnits } from "./interval.js";
import { BARE_FUNCTIONS } from "./keywords.js";
import { atMatchSemantics } from "./match-recognize.js";
import { functionCall, nullConstant, operation, stringConstant } from "./nodes.js";
import { atParenthesizedQuery, parseParenthesizedQuery } from "./query.js";
import { parseType } from "./type.js";

/** From loosest to tightest. These are Flink's, where `||` binds like `*`. */
const OR = 1;
const AND = 2;
const NOT = 3;
const IS = 4;
const COMPARISON = 5;
const PREDICATE = 6;
const SUM = 7;
const PRODUCT = 8;
const SIGN = 9;

const PRECEDENCE: ReadonlyMap<string, number> = new Map(
  Object.entries({
    OR: OR,
    AND: AND,
    IS: IS,
    "= <> != < <= > >=": COMPARISON,
    "BETWEEN IN LIKE ILIKE SIMILAR OVERLAPS": PREDICATE,
    "+ -": SUM,
    "* / % ||": PRODUCT,
  }).flatMap(([keys, level]) => keys.split(" ").map((key) => [key, level] as const)),
);

export function parseExpression(cursor: Cursor): Expression {
  return cursor.nested(() => parseAbove(cursor, 0));
}

/** An expression that stops before a comparison or a keyword such as IN. */
export function parseOperand(cursor: Cursor): Expression {
  return cursor.nested(() => parseAbove(cursor, PREDICATE));
}

export function parseExpressions(cursor: Cursor): Expression[] {
  return cursor.list(() => parseExpression(cursor));
}

/** Precedence climbing: takes the operators that bind tighter than `floor`. */
function parseAbove(cursor: Cursor, floor: number): Expression {
  let left = parsePrefixed(cursor);
  for (let level = nextLevel(cursor); level > floor; level = nextLevel(cursor)) left = parseInfix(cursor, left, level);
  return left;
}

function nextLevel(cursor: Cursor): number {
  const { key } = cursor.peek();
  if (key === "NOT") return PRECEDENCE.get(cursor.peek(1).key) === PREDICATE ? PREDICATE : 0;
  return PRECEDENCE.get(key) ?? 0;
}

function parsePrefixed(cursor: Cursor): Expression {
  const { key, position } = cursor.peek();
  const isSign = key === "+" || (key === "-" && cursor.peek(1).kind !== "number");
  if (key !== "NOT" && !isSign) return parsePostfixed(cursor);
  cursor.next();
  const operand = cursor.nested(() => parseAbove(cursor, isSign ? SIGN : NOT));
  return key === "+" ? operand : operation(isSign ? "NEGATE" : "NOT", [operand], position);
}

function parseInfix(cursor: Cursor, left: Expression, level: number): Expression {
  if (level === PREDICATE) return negatable(cursor, () => parsePredicate(cursor, left));
  const { key, position } = cursor.next();
  if (level === IS) return parseIs(cursor, left, position);
  const operator = key === "!=" ? "<>" : key;
  if (level === COMPARISON && ["ANY", "SOME", "ALL"].includes(cursor.peek().key) && cursor.peek(1).key === "(") {
    return parseQuantified(cursor, left, operator, position);
  }
  const args = [left, parseAbove(cursor, level)];
  if (level === AND || level === OR) while (cursor.accept(key)) args.push(parseAbove(cursor, level));
  return operation(operator, args, position);
}

function negatable(cursor: Cursor, parse: () => Expression): Expression {
  const { position } = cursor;
  return cursor.accept("NOT") ? operation("NOT", [parse()], position) : parse();
}

function parseIs(cursor: Cursor, operand: Expression, position: Position): Expression {
  const negated = cursor.accept("NOT");
  const test = cursor.expectOneOf("NULL", "TRUE", "FALSE", "UNKNOWN", "JSON", "DISTINCT FROM");
  let result: Expression;
  if (test === "DISTINCT FROM") {
    result = operation("IS NOT DISTINCT FROM", [operand, parseAbove(cursor, COMPARISON)], position);
  } else if (test === "JSON") {
    const kind = cursor.acceptOneOf("VALUE", "SCALAR", "ARRAY", "OBJECT") ?? "VALUE";
    result = operation("IS JSON", [stringConstant(kind, position), operand], position);
  } else result = operation(test === "UNKNOWN" ? "IS NULL" : `IS ${test}`, [operand], position);
  return negated !== (test === "DISTINCT FROM") ? operation("NOT", [result], position) : result;
}

function parsePredicate(cursor: Cursor, operand: Expression): Expression {
  const { key, position } = cursor.next();
  if (key === "BETWEEN") {
    const symmetric = cursor.acceptOneOf("SYMMETRIC", "ASYMMETRIC") === "SYMMETRIC";
    const low = parseAbove(cursor, PREDICATE);
    cursor.expect("AND");
    return { kind: "between", operand, low, high: parseAbove(cursor, PREDICATE), symmetric, position };
  }
  if (key === "IN") {
    if (atParenthesizedQuery(cursor)) return quantified(cursor, operand, "=", "any", position);
    return { kind: "in", operand, candidates: cursor.parenthesized(() => parseExpressions(cursor)), position };
  }
  if (key === "OVERLAPS")
    return operation(key, [operand, parseAbove(cursor, PREDICATE)].flatMap(endsOfPeriod), position);
  if (key === "SIMILAR") cursor.expect("TO");
  const args = [operand, parseAbove(cursor, PREDICATE)];
  if (cursor.accept("ESCAPE")) args.push(parseAbove(cursor, PREDICATE));
  if (key !== "ILIKE") return operation(key === "LIKE" ? key : "SIMILAR TO", args, position);
  return operation(
    "LIKE",
    args.map((arg) => operation("LOWER", [arg], position)),
    position,
  );
}

function endsOfPeriod(period: Expression): readonly Expression[] {
  if (period.kind === "operation" && period.name === "ROW" && period.args.length === 2) return period.args;
  throw new SqlError("Each side of OVERLAPS must be a pair: (start, end) or (start, interval).", period.position);
}

function parseQuantified(cursor: Cursor, operand: Expression, operator: string, position: Position): Expression {
  const quantifier = cursor.next().key === "ALL" ? "all" : "any";
  if (atParenthesizedQuery(cursor)) return quantified(cursor, operand, operator, quantifier, position);
  const candidates = cursor.parenthesized(() => parseExpressions(cursor));
  const tests = candidates.map((candidate) => operation(operator, [operand, candidate], position));
  return tests.length === 1 ? tests[0] : operation(quantifier === "all" ? "AND" : "OR", tests, position);
}

function quantified(
  cursor: Cursor,
  operand: Expression,
  operator: string,
  quantifier: Quantified["quantifier"],
  position: Position,
): Quantified {
  return { kind: "quantified", operand, operator, quantifier, query: parseParenthesizedQuery(cursor), position };
}

function parsePostfixed(cursor: Cursor): Expression {
  let result = parseConstant(cursor) ?? parsePrimary(cursor);
  for (;;) {
    const { key, position } = cursor.peek();
    if (key !== "[" && key !== "." && key !== "::") return result;
    cursor.next();
    if (key === ".") result = { kind: "field", row: result, field: cursor.anyName(), position };
    else if (key === "::") result = { kind: "cast", name: "CAST", operand: result, type: parseType(cursor), position };
    else {
      result = operation("ITEM", [result, parseExpression(cursor)], position);
      cursor.expect("]");
    }
  }
}

function parsePrimary(cursor: Cursor): Expression {
  const { key, position } = cursor.peek();
  const following = cursor.peek(1).key;
  if (key === "?") return { kind: "parameter", index: cursor.parameters.push(cursor.next().position) - 1, position };
  if (key === "CASE") return parseCase(cursor);
  if (key === "(") {
    if (atParenthesizedQuery(cursor)) {
      return { kind: "subquery", use: "scalar", query: parseParenthesizedQuery(cursor), position };
    }
    const items = cursor.parenthesized(() => parseExpressions(cursor));
    return items.length === 1 ? withIntervalUnits(cursor, items[0]) : operation("ROW", items, position);
  }
  if (key === "INTERVAL" && atIntervalCount(cursor)) return parseScaledInterval(cursor);
  if ((key === "ARRAY" || key === "MAP") && following === "[") {
    cursor.expect(key, "[");
    const items = cursor.at("]") ? [] : parseExpressions(cursor);
    cursor.expect("]");
    return operation(key, items, position);
  }
  if (!cursor.atName()) cursor.fail("an expression");
  if (following === "(") return parseCall(cursor);
  if (atMatchSemantics(cursor)) return functionCall(cursor.next().key, [parseCall(cursor)], position);
  if (BARE_FUNCTIONS.has(key)) return functionCall(cursor.next().key, [], position);
  return { kind: "reference", path: cursor.path(), position };
}

function parseCase(cursor: Cursor): Case {
  const { position } = cursor.next();
  const operand = cursor.at("WHEN") ? null : parseExpression(cursor);
  const branches: Case["branches"][number][] = [];
  do {
    cursor.expect("WHEN");
    const when = operand === null ? [parseExpression(cursor)] : parseExpressions(cursor);
    cursor.expect("THEN");
    branches.push({ when, then: parseExpression(cursor) });
  } while (cursor.at("WHEN"));
  const otherwise = cursor.accept("ELSE") ? parseExpression(cursor) : nullConstant(position);
  cursor.expect("END");
  return { kind: "case", operand, branches, otherwise, position };
}
