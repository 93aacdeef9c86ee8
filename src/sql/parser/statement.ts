import { SqlError } from "../../common/errors.js";
import type { Describe, Explain, Insert, NameFilter, Statement, StatementSet } from "../ast.js";
import type { Cursor } from "./cursor.js";
import { parseCreate, parseDrop } from "./definition.js";
import { parseExpression } from "./expression.js";
import { parseTableName } from "./from.js";
import { plainQuery, selectAll } from "./nodes.js";
import { parseHints } from "./properties.js";
import { atParenthesizedQuery, parseQuery } from "./query.js";

const UNSUPPORTED = "ADD ALTER ANALYZE BEGIN CALL COMPILE DELETE LOAD MERGE REMOVE TRUNCATE UNLOAD UPDATE UPSERT".split(
  " ",
);

export function parseStatement(cursor: Cursor): Statement {
  const { key, position } = cursor.peek();
  if (key === "STATEMENT" || cursor.at("EXECUTE", "STATEMENT") || cursor.at("BEGIN", "STATEMENT")) {
    return parseStatementSet(cursor);
  }
  if (UNSUPPORTED.includes(key)) cursor.unsupported(key);
  if (cursor.accept("EXECUTE") && !cursor.at("INSERT") && !atQuery(cursor)) cursor.fail("INSERT or a query");
  if (atQuery(cursor)) return { kind: "query", query: parseQuery(cursor), position };
  if (cursor.at("INSERT")) return parseInsert(cursor);
  if (cursor.at("CREATE") || cursor.at("REPLACE")) return parseCreate(cursor);
  if (cursor.at("DROP")) return parseDrop(cursor);
  if (cursor.at("SET")) return parseSet(cursor);
  if (cursor.at("STOP")) return parseStopJob(cursor);
  if (cursor.at("SHOW")) return parseShow(cursor);
  if (cursor.at("DESCRIBE") || cursor.at("DESC")) return parseDescribe(cursor);
  if (cursor.at("EXPLAIN")) return parseExplain(cursor);
  if (cursor.accept("RESET")) return { kind: "reset", key: atEnd(cursor) ? null : parseOptionText(cursor), position };
  if (!cursor.accept("USE")) cursor.fail("a statement");
  if (cursor.at("MODULES") && cursor.atName(1)) cursor.unsupported("USE MODULES");
  const object = cursor.atName(1) && cursor.acceptOneOf("CATALOG", "DATABASE") === "CATALOG" ? "catalog" : "database";
  return { kind: "use", object, name: cursor.path(`a ${object}`), position };
}

function atQuery(cursor: Cursor): boolean {
  return ["SELECT", "WITH", "VALUES", "TABLE", "("].some((key) => cursor.at(key));
}

function atEnd(cursor: Cursor): boolean {
  return cursor.peek().kind === "end";
}

function parseStatementSet(cursor: Cursor): StatementSet {
  const { position } = cursor;
  const beginsFirst = cursor.acceptOneOf("BEGIN", "EXECUTE") === "BEGIN";
  for (const key of ["STATEMENT", "SET", beginsFirst ? ";" : "BEGIN"]) cursor.expect(key);
  const inserts: Insert[] = [];
  do {
    if (!cursor.at("INSERT")) cursor.fail(inserts.length === 0 ? "INSERT" : "INSERT or END");
    inserts.push(parseInsert(cursor));
    cursor.expect(";");
  } while (!cursor.accept("END"));
  return { kind: "statement-set", inserts, position };
}

function parseInsert(cursor: Cursor): Insert {
  const { position } = cursor.next();
  const overwrite = cursor.expectOneOf("INTO", "OVERWRITE") === "OVERWRITE";
  cursor.accept("TABLE");
  const table = cursor.path("a table");
  const hints = parseHints(cursor);
  const parseColumns = (): Insert["columns"] =>
    cursor.at("(") && !atParenthesizedQuery(cursor) ? cursor.names() : null;
  const parseKey = (): Insert["partition"][number] => ({
    column: cursor.name("a partition column"),
    value: cursor.accept("=") ? parseExpression(cursor) : null,
  });
  const early = parseColumns();
  const partition = cursor.accept("PARTITION") ? cursor.parenthesized(() => cursor.list(parseKey)) : [];
  const columns = early ?? parseColumns();
  return { kind: "insert", table, hints, overwrite, partition, columns, query: parseQuery(cursor), position };
}

function parseSet(cursor: Cursor): Statement {
  const { position } = cursor.next();
  if (atEnd(cursor)) return { kind: "set", property: null, position };
  const keyPosition = cursor.position;
  const key = parseOptionText(cursor);
  cursor.expect("=");
  return { kind: "set", property: { key, value: parseOptionText(cursor), position: keyPosition }, position };
}

/** A string, or unquoted text without spaces such as `parallelism.default` or `4`. */
function parseOptionText(cursor: Cursor): string {
  if (cursor.peek().kind === "string" || cursor.peek().kind === "quoted") return cursor.next().text;
  if (atEnd(cursor) || cursor.at("=")) cursor.string();
  return cursor.sourced(() => {
    let { end } = cursor.next();
    while (!atEnd(cursor) && !cursor.at("=") && cursor.peek().start === end) end = cursor.next().end;
  }).text;
}

function parseShow(cursor: Cursor): Statement {
  const { position } = cursor.next();
  if (cursor.accept("JOBS")) return { kind: "show-jobs", position };
  if (cursor.accept("CURRENT")) {
    const object = cursor.expectOneOf("CATALOG", "DATABASE") === "CATALOG" ? "catalog" : "database";
    return { kind: "show-current", object, position };
  }
  if (cursor.accept("CREATE")) {
    const keyword = cursor.expectOneOf("TABLE", "VIEW", "FUNCTION");
    const object = keyword.toLowerCase() as Lowercase<typeof keyword>;
    return { kind: "show-create", object, name: cursor.path(`a ${object}`), position };
  }
  const other = cursor.acceptOneOf("JARS", "MODELS", "MODULES", "FULL MODULES", "PARTITIONS", "PROCEDURES");
  if (other !== undefined) cursor.unsupported(`SHOW ${other}`, position);
  const objects = cursor.expectOneOf(
    "CATALOGS",
    "DATABASES",
    "TABLES",
    "VIEWS",
    "FUNCTIONS",
    "USER FUNCTIONS",
    "COLUMNS",
  );
  const from = objects !== "CATALOGS" && cursor.acceptOneOf("FROM", "IN") ? cursor.path() : null;
  if (objects === "COLUMNS" && from === null) cursor.fail("FROM");
  return { kind: "show", objects, from, filter: parseNameFilter(cursor), position };
}

function parseStopJob(cursor: Cursor): Statement {
  const { position } = cursor.next();
  cursor.expect("JOB");
  const job = cursor.string("a job's id in single quotes");
  const savepoint = cursor.accept("WITH");
  if (savepoint) cursor.expect("SAVEPOINT");
  return { kind: "stop-job", job, savepoint, drain: savepoint && cursor.accept("WITH", "DRAIN"), position };
}

function parseNameFilter(cursor: Cursor): NameFilter | null {
  const operator = cursor.acceptOneOf("LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE");
  if (operator === undefined) return null;
  return { pattern: cursor.string(), negated: operator.startsWith("NOT"), ignoreCase: operator.endsWith("ILIKE") };
}

function parseDescribe(cursor: Cursor): Describe {
  const { position } = cursor.next();
  if (cursor.atName(1)) cursor.acceptOneOf("EXTENDED", "TABLE");
  if (atQuery(cursor)) return { kind: "describe", subject: parseQuery(cursor), position };
  const table = parseTableName(cursor);
  return {
    kind: "describe",
    subject: table.kind === "table" ? table : plainQuery(selectAll(table, position)),
    position,
  };
}

function parseExplain(cursor: Cursor): Explain {
  const { position } = cursor.next();
  const analyze = cursor.accept("ANALYZE");
  // A stream's plan always shows its changelog modes.
  cursor.accept("CHANGELOG_MODE");
  const detail = cursor.acceptOneOf("ESTIMATED_COST", "JSON_EXECUTION_PLAN", "PLAN_ADVICE");
  if (detail !== undefined) cursor.unsupported(`EXPLAIN ${detail}`, position);
  cursor.accept("PLAN", "FOR");
  const statement = cursor.nested(() => parseStatement(cursor));
  if (analyze && statement.kind !== "query") {
    throw new SqlError("EXPLAIN ANALYZE runs what it is given, and takes only a query.", statement.position);
  }
  const hasPlan =
    statement.kind === "query" ||
    statement.kind === "insert" ||
    statement.kind === "statement-set" ||
    (statement.kind === "create-table" && statement.query !== null);
  if (hasPlan) return { kind: "explain", analyze, statement, position };
  throw new SqlError("EXPLAIN takes a query, an INSERT or a CREATE TABLE AS.", statement.position);
}
