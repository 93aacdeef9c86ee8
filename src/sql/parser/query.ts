import type {
  CommonTable,
  Compound,
  Expression,
  GroupBy,
  GroupingElement,
  Query,
  QueryBody,
  Select,
  SelectItem,
} from "../ast.js";
import { checkLimit } from "../limits.js";
import type { Cursor } from "./cursor.js";
import { parseExpression, parseExpressions } from "./expression.js";
import { parseFrom, parseTableName } from "./from.js";
import { plainQuery, selectAll } from "./nodes.js";
import { parseHints } from "./properties.js";
import { acceptBy, parseOrderBy, parseWindow } from "./window.js";

const AFTER_QUERY = new Set([")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET", "FETCH"]);

export function parseQuery(cursor: Cursor): Query {
  return cursor.nested(() => {
    const { position } = cursor;
    const tables = cursor.accept("WITH") ? parseCommonTables(cursor) : [];
    const body = parseCompound(cursor, ["UNION", "EXCEPT", "MINUS"], parseIntersection);
    return { kind: "query", with: tables, body, orderBy: parseOrderBy(cursor), ...parseRowLimits(cursor), position };
  });
}

export function parseParenthesizedQuery(cursor: Cursor): Query {
  return cursor.parenthesized(() => parseQuery(cursor));
}

/** Tells `((SELECT 1) UNION (SELECT 2))` from `((SELECT 1) + 2)` without backtracking. */
export function atParenthesizedQuery(cursor: Cursor): boolean {
  if (cursor.peek().key !== "(") return false;
  let ahead = 1;
  for (; cursor.peek(ahead).key === "("; ahead++) {
    checkLimit("nesting", ahead, cursor.peek(ahead).position);
    if (!AFTER_QUERY.has(cursor.peekPastParentheses(ahead).key)) return false;
  }
  const { key } = cursor.peek(ahead);
  return (
    key === "SELECT" || key === "WITH" || key === "VALUES" || (key === "TABLE" && cursor.peek(ahead + 1).key !== "(")
  );
}

function parseCommonTables(cursor: Cursor): CommonTable[] {
  if (cursor.at("RECURSIVE") && cursor.atName(1)) cursor.unsupported("WITH RECURSIVE");
  return cursor.list(() => {
    const name = cursor.name();
    const columns = cursor.at("(") ? cursor.names() : null;
    cursor.expect("AS");
    return { name, columns, query: parseParenthesizedQuery(cursor), position: name.position };
  });
}

function parseIntersection(cursor: Cursor): QueryBody {
  return parseCompound(cursor, ["INTERSECT"], parseTerm);
}

function parseCompound(
  cursor: Cursor,
  keywords: readonly string[],
  parseOperand: (cursor: Cursor) => QueryBody,
): QueryBody {
  let left = parseOperand(cursor);
  let operands: QueryBody[] = [];
  for (;;) {
    const { position } = cursor;
    const keyword = cursor.acceptOneOf(...keywords);
    if (keyword === undefined) return left;
    const operator = keyword === "MINUS" ? "except" : (keyword.toLowerCase() as Compound["operator"]);
    const all = cursor.acceptOneOf("ALL", "DISTINCT") === "ALL";
    if (operator !== "intersect" && left.kind === "compound" && left.operator === operator && left.all === all) {
      operands.push(parseOperand(cursor));
    } else {
      operands = [left, parseOperand(cursor)];
      left = { kind: "compound", operator, all, operands, position };
    }
  }
}

function parseTerm(cursor: Cursor): QueryBody {
  const { position } = cursor;
  if (cursor.at("SELECT")) return parseSelect(cursor);
  if (cursor.accept("VALUES")) return { kind: "values", rows: parseExpressions(cursor), position };
  if (cursor.accept("TABLE")) return plainQuery(selectAll(parseTableName(cursor), position));
  return cursor.at("(") ? parseParenthesizedQuery(cursor) : cursor.fail("a query");
}

function parseRowLimits(cursor: Cursor): Pick<Query, "offset" | "limit"> {
  const parseLimit = (): Expression | null =>
    cursor.accept("LIMIT") && !cursor.accept("ALL") ? parseExpression(cursor) : null;
  const limit = parseLimit();
  const offset = cursor.accept("OFFSET") ? parseExpression(cursor) : null;
  if (offset !== null) cursor.acceptOneOf("ROWS", "ROW");
  return { offset, limit: limit ?? parseLimit() ?? parseFetch(cursor) };
}

function parseFetch(cursor: Cursor): Expression | null {
  const { position } = cursor;
  if (!cursor.accept("FETCH")) return null;
  cursor.expectOneOf("FIRST", "NEXT");
  const isOne = cursor.at("ROW") || cursor.at("ROWS");
  const count: Expression = isOne ? { kind: "constant", form: "number", text: "1", position } : parseExpression(cursor);
  cursor.expectOneOf("ROWS", "ROW");
  if (cursor.at("WITH", "TIES")) cursor.unsupported("FETCH ... WITH TIES");
  cursor.expect("ONLY");
  return count;
}

function parseSelect(cursor: Cursor): Select {
  const { position } = cursor.next();
  const clause = (keyword: string): Expression | null => (cursor.accept(keyword) ? parseExpression(cursor) : null);
  const hints = parseHints(cursor);
  if (cursor.at("DISTINCT", "ON")) cursor.unsupported("DISTINCT ON");
  return {
    kind: "select",
    hints,
    distinct: cursor.acceptOneOf("DISTINCT", "ALL") === "DISTINCT",
    items: cursor.list(() => parseSelectItem(cursor)),
    from: cursor.accept("FROM") ? parseFrom(cursor) : null,
    where: clause("WHERE"),
    groupBy: parseGroupBy(cursor),
    having: clause("HAVING"),
    windows: cursor.accept("WINDOW") ? cursor.list(() => parseNamedWindow(cursor)) : [],
    qualify: clause("QUALIFY"),
    position,
  };
}

function parseSelectItem(cursor: Cursor): SelectItem {
  const { position } = cursor;
  let ahead = 0;
  while (cursor.peek(ahead).kind !== "symbol" && cursor.peek(ahead + 1).key === ".") ahead += 2;
  if (cursor.peek(ahead).key !== "*") {
    return { kind: "expression", expression: parseExpression(cursor), alias: cursor.alias(), position };
  }
  const qualifier = ahead === 0 ? [] : cursor.path();
  if (ahead > 0) cursor.expect(".");
  cursor.expect("*");
  return { kind: "star", qualifier, position };
}

function parseNamedWindow(cursor: Cursor): Select["windows"][number] {
  const name = cursor.name();
  cursor.expect("AS");
  return { name, window: parseWindow(cursor) };
}

function parseGroupBy(cursor: Cursor): GroupBy | null {
  const { position } = cursor;
  if (!acceptBy(cursor, "GROUP")) return null;
  const distinct = cursor.acceptOneOf("DISTINCT", "ALL") === "DISTINCT";
  return { distinct, elements: cursor.list(() => parseGroupingElement(cursor)), position };
}

function parseGroupingElement(cursor: Cursor): GroupingElement {
  const { key, position } = cursor.peek();
  const listOf = <Item>(parse: (cursor: Cursor) => Item): Item[] =>
    cursor.nested(() => cursor.parenthesized(() => cursor.list(() => parse(cursor))));
  if (cursor.accept("GROUPING", "SETS")) return { kind: "sets", elements: listOf(parseGroupingElement), position };
  if ((key === "ROLLUP" || key === "CUBE") && cursor.peek(1).key === "(") {
    cursor.next();
    return { kind: key === "CUBE" ? "cube" : "rollup", units: listOf(parseKeys), position };
  }
  return { kind: "keys", keys: parseKeys(cursor), position };
}

/** One key, or several in parentheses. */
function parseKeys(cursor: Cursor): readonly Expression[] {
  if (cursor.accept("(", ")")) return [];
  const isList = cursor.at("(");
  const key = parseExpression(cursor);
  return isList && key.kind === "operation" && key.name === "ROW" ? key.args : [key];
}
