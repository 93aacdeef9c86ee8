import { SqlError } from "../../common/errors.js";
import type {
  Expression,
  FileTable,
  JoinClause,
  NamedTable,
  TableArgument,
  TableExpression,
  TableFunction,
} from "../ast.js";
import type { Cursor } from "./cursor.js";
import { parseExpression, parseExpressions } from "./expression.js";
import { parseMatch } from "./match-recognize.js";
import { parseHints } from "./properties.js";
import { atParenthesizedQuery, parseParenthesizedQuery } from "./query.js";
import { acceptBy } from "./window.js";

export function parseFrom(cursor: Cursor): TableExpression {
  const first = parseAliased(cursor);
  const joins: JoinClause[] = [];
  for (let join = parseJoin(cursor); join !== undefined; join = parseJoin(cursor)) joins.push(join);
  return joins.length === 0 ? first : { kind: "joined", first, joins, position: first.position };
}

/** A table's name or a file's path, with its hints. */
export function parseTableName(cursor: Cursor): NamedTable | FileTable {
  const { kind, position } = cursor.peek();
  if (kind !== "string") return { kind: "table", name: cursor.path("a table"), hints: parseHints(cursor), position };
  const file: FileTable = { kind: "file", path: cursor.string(), hints: parseHints(cursor), position };
  cursor.files.push(file);
  return file;
}

function parseJoin(cursor: Cursor): JoinClause | undefined {
  const { position } = cursor;
  const cross = { kind: "cross" } as const;
  if (cursor.acceptOneOf(",", "CROSS JOIN")) return { type: "inner", ...parseJoined(cursor), match: cross, position };
  const apply = cursor.acceptOneOf("CROSS APPLY", "OUTER APPLY");
  if (apply !== undefined) {
    return {
      type: apply === "CROSS APPLY" ? "inner" : "left",
      table: parseAliased(cursor, true),
      match: cross,
      position,
    };
  }

  const natural = cursor.accept("NATURAL");
  const side = cursor.acceptOneOf("INNER", "LEFT", "RIGHT", "FULL");
  if (side !== undefined && side !== "INNER") cursor.accept("OUTER");
  const foreign = cursor.acceptOneOf("SEMI JOIN", "ANTI JOIN", "ASOF");
  if (foreign !== undefined) cursor.unsupported(foreign, position);
  if (!natural && side === undefined && !cursor.at("JOIN")) return undefined;
  cursor.expect("JOIN");
  const type = (side ?? "INNER").toLowerCase() as JoinClause["type"];
  const joined = parseJoined(cursor);
  if (natural) return { type, ...joined, match: { kind: "natural" }, position };
  if (cursor.expectOneOf("ON", "USING") === "ON") {
    return { type, ...joined, match: { kind: "on", condition: parseExpression(cursor) }, position };
  }
  return { type, ...joined, match: { kind: "using", columns: cursor.names() }, position };
}

function parseJoined(cursor: Cursor): Pick<JoinClause, "table" | "asOf"> {
  const table = parsePrimary(cursor, cursor.accept("LATERAL"));
  if (!cursor.accept("FOR", "SYSTEM_TIME")) return { table: parseAlias(cursor, table) };
  for (const key of ["AS", "OF"]) cursor.expect(key);
  const asOf = parseExpression(cursor);
  return { table: parseAlias(cursor, table), asOf };
}

function parseAliased(cursor: Cursor, lateral = false): TableExpression {
  const table = parseAlias(cursor, parsePrimary(cursor, cursor.accept("LATERAL") || lateral));
  return cursor.at("MATCH_RECOGNIZE") ? parseAlias(cursor, parseMatch(cursor, table)) : table;
}

function parseAlias(cursor: Cursor, table: TableExpression): TableExpression {
  refuseSuffixes(cursor);
  const alias = cursor.alias();
  if (alias === null) return table;
  const columns = cursor.at("(") ? cursor.names() : null;
  refuseSuffixes(cursor);
  return { kind: "aliased", table, alias, columns, position: table.position };
}

function refuseSuffixes(cursor: Cursor): void {
  if (cursor.at("FOR", "SYSTEM_TIME")) {
    throw new SqlError(
      "FOR SYSTEM_TIME AS OF belongs after the name of the table on the right of a JOIN, before its alias.",
      cursor.position,
    );
  }
  const { key } = cursor.peek();
  if (["TABLESAMPLE", "PIVOT", "UNPIVOT"].includes(key)) cursor.unsupported(key);
}

function parsePrimary(cursor: Cursor, lateral: boolean): TableExpression {
  const { position } = cursor;
  if (atParenthesizedQuery(cursor))
    return { kind: "derived", query: parseParenthesizedQuery(cursor), lateral, position };
  if (cursor.at("(")) return cursor.nested(() => cursor.parenthesized(() => parseFrom(cursor)));
  if (cursor.accept("UNNEST", "(")) {
    const collection = parseExpression(cursor);
    if (cursor.at(",")) cursor.unsupported("UNNEST of several collections");
    cursor.expect(")");
    return { kind: "unnest", collection, ordinality: cursor.accept("WITH", "ORDINALITY"), position };
  }
  if (cursor.accept("TABLE")) return cursor.parenthesized(() => parseTableFunction(cursor));
  return cursor.atName() && cursor.peek(1).key === "(" ? parseTableFunction(cursor) : parseTableName(cursor);
}

function parseTableFunction(cursor: Cursor): TableFunction {
  const { text, position } = cursor.name("a table function");
  const args = cursor.parenthesized(() => (cursor.at(")") ? [] : cursor.list(() => parseTableArgument(cursor))));
  return { kind: "table-function", name: text.toUpperCase(), args, position };
}

function parseTableArgument(cursor: Cursor): TableArgument {
  const { position } = cursor;
  const name = cursor.peek(1).key === "=>" ? cursor.anyName() : null;
  if (name !== null) cursor.expect("=>");
  if (cursor.accept("DESCRIPTOR")) {
    return { kind: "descriptor", name, column: cursor.parenthesized(() => cursor.name("a column name")), position };
  }
  if (!cursor.accept("TABLE") && !atParenthesizedQuery(cursor)) {
    return { kind: "value", name, value: parseExpression(cursor), position };
  }
  const table = cursor.at("(") ? parsePrimary(cursor, false) : parseTableName(cursor);
  return {
    kind: "table",
    name,
    table,
    partitionBy: acceptBy(cursor, "PARTITION") ? parsePartitionKeys(cursor) : [],
    position,
  };
}

/** Without parentheses, the keys run up to the next argument. */
function parsePartitionKeys(cursor: Cursor): Expression[] {
  if (cursor.at("(")) return cursor.parenthesized(() => parseExpressions(cursor));
  const keys = [parseExpression(cursor)];
  while (cursor.peek(1).key !== "DESCRIPTOR" && cursor.peek(2).key !== "=>" && cursor.accept(",")) {
    keys.push(parseExpression(cursor));
  }
  return keys;
}
