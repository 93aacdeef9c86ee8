import type { Hint, Property } from "../ast.js";
import type { Cursor } from "./cursor.js";

/** `('key' = 'value', ...)` */
export function parseProperties(cursor: Cursor): Property[] {
  return cursor.parenthesized(() => (cursor.at(")") ? [] : cursor.list(() => parseProperty(cursor))));
}

export function parseHints(cursor: Cursor): Hint[] {
  if (!cursor.accept("/*+")) return [];
  const hints = cursor.list(() => parseHint(cursor));
  cursor.expect("*/");
  return hints;
}

function parseProperty(cursor: Cursor): Property {
  const { position } = cursor;
  const key = cursor.atName() ? cursor.name().text : cursor.string("an option's key in single quotes");
  cursor.expect("=");
  return { key, value: cursor.string("an option's value in single quotes"), position };
}

function parseHint(cursor: Cursor): Hint {
  const { text, position } = cursor.name("a hint");
  const hint = { name: text.toUpperCase(), properties: [], args: [], position };
  if (!cursor.at("(") || cursor.accept("(", ")")) return hint;
  if (cursor.peek(2).key === "=") return { ...hint, properties: parseProperties(cursor) };
  const parseArgument = (): string =>
    cursor.peek().kind === "symbol" ? cursor.fail("a name or a literal") : cursor.next().text;
  return { ...hint, args: cursor.parenthesized(() => cursor.list(parseArgument)) };
}
