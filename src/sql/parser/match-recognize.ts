import { SqlError } from "../../common/errors.js";
import type { MatchTable, MatchTerm, NamedExpression, TableExpression } from "../ast.js";
import { checkLimit } from "../limits.js";
import type { Cursor } from "./cursor.js";
import { parseExpression, parseExpressions, parseOperand } from "./expression.js";
import { acceptBy, parseOrderBy } from "./window.js";

type Counts = Pick<MatchTerm, "min" | "max">;

const QUANTIFIERS: Readonly<Record<"*" | "+" | "?", Counts>> = {
  "*": { min: 0, max: null },
  "+": { min: 1, max: null },
  "?": { min: 0, max: 1 },
};

const UNSUPPORTED_IN_PATTERN: ReadonlyMap<string, string> = new Map([
  ["(", "A group in parentheses"],
  ["|", "An alternative"],
  ["^", "An anchor"],
  ["$", "An anchor"],
  ["PERMUTE", "PERMUTE"],
]);

export function parseMatch(cursor: Cursor, table: TableExpression): MatchTable {
  const { position } = cursor.next();
  cursor.expect("(");
  const partitionBy = acceptBy(cursor, "PARTITION") ? parseExpressions(cursor) : [];
  const orderBy = parseOrderBy(cursor);
  const measures = cursor.accept("MEASURES") ? cursor.list(() => parseMeasure(cursor)) : [];
  if (cursor.at("ALL", "ROWS")) cursor.unsupported("ALL ROWS PER MATCH");
  if (cursor.accept("ONE")) cursor.expect("ROW", "PER", "MATCH");
  const afterMatch = parseAfterMatch(cursor);
  cursor.expect("PATTERN");
  const terms = cursor.parenthesized(() => parseTerms(cursor));
  const within = cursor.accept("WITHIN") ? parseOperand(cursor) : null;
  if (cursor.at("SUBSET")) cursor.unsupported("SUBSET");
  cursor.expect("DEFINE");
  const definitions = cursor.list(() => parseDefinition(cursor));
  cursor.expect(")");
  return { kind: "match", table, partitionBy, orderBy, measures, afterMatch, terms, within, definitions, position };
}

/** RUNNING or FINAL, before a call that looks at the rows of a match. */
export function atMatchSemantics(cursor: Cursor): boolean {
  return (
    ["RUNNING", "FINAL"].includes(cursor.peek().key) &&
    ["FIRST", "LAST", "COUNT", "SUM", "AVG", "MIN", "MAX"].includes(cursor.peek(1).key) &&
    cursor.peek(2).key === "("
  );
}

function parseMeasure(cursor: Cursor): NamedExpression {
  const expression = parseExpression(cursor);
  cursor.expect("AS");
  return { name: cursor.name("a name for the measure"), expression };
}

function parseDefinition(cursor: Cursor): NamedExpression {
  const name = cursor.name("a pattern variable");
  cursor.expect("AS");
  return { name, expression: parseExpression(cursor) };
}

/** Flink's default is not the standard's. */
function parseAfterMatch(cursor: Cursor): MatchTable["afterMatch"] {
  if (!cursor.accept("AFTER")) return { kind: "next-row" };
  cursor.expect("MATCH", "SKIP");
  if (cursor.expectOneOf("PAST LAST ROW", "TO") !== "TO") return { kind: "past-last-row" };
  if (cursor.accept("NEXT", "ROW")) return { kind: "next-row" };
  const end = cursor.peek(1).key === "PATTERN" ? undefined : cursor.acceptOneOf("FIRST", "LAST");
  return { kind: end === "FIRST" ? "first-of" : "last-of", variable: cursor.name("a pattern variable") };
}

function parseTerms(cursor: Cursor): MatchTerm[] {
  const terms: MatchTerm[] = [];
  do {
    const feature = cursor.at("{", "-") ? "An exclusion" : UNSUPPORTED_IN_PATTERN.get(cursor.peek().key);
    if (feature !== undefined) cursor.unsupported(`${feature} in PATTERN`);
    const variable = cursor.name("a pattern variable");
    const counts = parseQuantifier(cursor);
    const term = { variable, min: 1, max: 1, ...counts, reluctant: counts !== null && cursor.accept("?") };
    if (term.reluctant && term.min === 0 && term.max === 1) cursor.unsupported("The quantifier ??", variable.position);
    checkLimit("patternVariables", terms.push(term), variable.position);
  } while (!cursor.at(")"));
  return terms;
}

function parseQuantifier(cursor: Cursor): Counts | null {
  const symbol = cursor.acceptOneOf("*", "+", "?");
  if (symbol !== undefined) return QUANTIFIERS[symbol];
  const { position } = cursor;
  if (cursor.at("{", "-") || !cursor.accept("{")) return null;
  const min = cursor.at(",") ? 0 : parseCount(cursor);
  const max = !cursor.accept(",") ? min : cursor.at("}") ? null : parseCount(cursor);
  cursor.expect("}");
  if (max !== null && max < Math.max(min, 1)) {
    throw new SqlError("A quantifier's upper bound must be at least 1, and at least its lower bound.", position);
  }
  return { min, max };
}

function parseCount(cursor: Cursor): number {
  const { kind, text } = cursor.peek();
  if (kind !== "number" || !/^\d{1,9}$/.test(text)) cursor.fail("a whole number below a billion");
  return Number(cursor.next().text);
}
