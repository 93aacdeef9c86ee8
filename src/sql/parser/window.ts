import type { OrderItem, Window, WindowBound, WindowFrame } from "../ast.js";
import type { Cursor } from "./cursor.js";
import { parseExpression, parseExpressions, parseOperand } from "./expression.js";

/** What follows OVER, or AS in a WINDOW clause. */
export function parseWindow(cursor: Cursor): Window {
  const { position } = cursor;
  if (!cursor.at("(")) return { base: cursor.name("a window"), partitionBy: [], orderBy: [], frame: null, position };
  return cursor.parenthesized(() => {
    const hasBase = cursor.atName() && !cursor.at("PARTITION") && !cursor.at("ROWS") && !cursor.at("RANGE");
    const base = hasBase ? cursor.name() : null;
    const partitionBy = acceptBy(cursor, "PARTITION") ? parseExpressions(cursor) : [];
    return { base, partitionBy, orderBy: parseOrderBy(cursor), frame: parseFrame(cursor), position };
  });
}

export function acceptBy(cursor: Cursor, keyword: string): boolean {
  const found = cursor.accept(keyword);
  if (found) cursor.expect("BY");
  return found;
}

export function parseOrderBy(cursor: Cursor): OrderItem[] {
  if (!acceptBy(cursor, "ORDER")) return [];
  return cursor.list(() => {
    const { position } = cursor;
    const expression = parseExpression(cursor);
    const descending = cursor.acceptOneOf("ASC", "DESC") === "DESC";
    if (!cursor.accept("NULLS")) return { expression, descending, nulls: null, position };
    return {
      expression,
      descending,
      nulls: cursor.expectOneOf("FIRST", "LAST") === "FIRST" ? "first" : "last",
      position,
    };
  });
}

function parseFrame(cursor: Cursor): WindowFrame | null {
  const { position } = cursor;
  if (cursor.at("GROUPS")) cursor.unsupported("A GROUPS frame");
  const unit = cursor.acceptOneOf("ROWS", "RANGE");
  if (unit === undefined) return null;
  const hasEnd = cursor.accept("BETWEEN");
  const start = parseBound(cursor);
  if (hasEnd) cursor.expect("AND");
  const end: WindowBound = hasEnd ? parseBound(cursor) : { side: "current", distance: null, position };
  if (!cursor.accept("EXCLUDE", "NO", "OTHERS") && cursor.at("EXCLUDE")) cursor.unsupported("EXCLUDE in a frame");
  return { unit: unit === "ROWS" ? "rows" : "range", start, end, position };
}

function parseBound(cursor: Cursor): WindowBound {
  const { position } = cursor;
  if (cursor.accept("CURRENT", "ROW")) return { side: "current", distance: null, position };
  const distance = cursor.accept("UNBOUNDED") ? null : parseOperand(cursor);
  const side = cursor.expectOneOf("PRECEDING", "FOLLOWING") === "PRECEDING" ? "preceding" : "following";
  return { side, distance, position };
}
