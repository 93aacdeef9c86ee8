import { SqlError } from "../../common/errors.js";
import type {
  ColumnDefinition,
  CreateTable,
  CreateView,
  Like,
  Name,
  PrimaryKey,
  Statement,
  TableElement,
} from "../ast.js";
import type { Cursor } from "./cursor.js";
import { parseExpression } from "./expression.js";
import { atFunction, parseCreateFunction, parseDropFunction } from "./function-definition.js";
import { parseProperties } from "./properties.js";
import { parseQuery } from "./query.js";
import { parseColumnType } from "./type.js";
import { acceptBy } from "./window.js";

type Heading = Pick<CreateTable, "name" | "temporary" | "onConflict" | "position">;

export function parseCreate(cursor: Cursor): Statement {
  const { key: verb, position } = cursor.next();
  const mustExist = verb === "REPLACE";
  const replace = mustExist || cursor.accept("OR", "REPLACE");
  const temporary = cursor.accept("TEMPORARY");
  if (mustExist && !cursor.at("TABLE")) cursor.fail("TABLE");
  if (atFunction(cursor)) return parseCreateFunction(cursor, { temporary, replace, position });
  const object = parseObjectKind(cursor, verb, replace || temporary);
  const ifNotExists = !replace && cursor.accept("IF", "NOT", "EXISTS");
  const name = cursor.path(`a name for the ${object}`);
  if (object === "database") {
    parseComment(cursor);
    if (cursor.at("WITH")) cursor.unsupported("WITH on a database");
    return { kind: "create-database", name, ifNotExists, position };
  }
  const heading: Heading = {
    name,
    temporary,
    onConflict: replace ? "replace" : ifNotExists ? "ignore" : "fail",
    position,
  };
  return object === "view" ? parseView(cursor, heading) : parseTable(cursor, heading, mustExist);
}

export function parseDrop(cursor: Cursor): Statement {
  const { position } = cursor.next();
  const temporary = cursor.accept("TEMPORARY");
  if (atFunction(cursor)) return parseDropFunction(cursor, temporary, position);
  const object = parseObjectKind(cursor, "DROP", temporary);
  const ifExists = cursor.accept("IF", "EXISTS");
  const name = cursor.path(`a ${object}`);
  if (object !== "database") return { kind: "drop", object, name, temporary, ifExists, position };
  return {
    kind: "drop-database",
    name,
    ifExists,
    cascade: cursor.acceptOneOf("RESTRICT", "CASCADE") === "CASCADE",
    position,
  };
}

function parseObjectKind(cursor: Cursor, verb: string, hasModifier: boolean): "table" | "view" | "database" {
  const { position } = cursor;
  const other = cursor.acceptOneOf("CATALOG", "MATERIALIZED TABLE", "MODEL");
  if (other !== undefined) cursor.unsupported(`${verb} ${other}`, position);
  const object = hasModifier ? cursor.expectOneOf("TABLE", "VIEW") : cursor.expectOneOf("TABLE", "VIEW", "DATABASE");
  return object.toLowerCase() as Lowercase<typeof object>;
}

function parseView(cursor: Cursor, heading: Heading): CreateView {
  const columns = cursor.at("(") ? cursor.names() : null;
  const comment = parseComment(cursor);
  cursor.expect("AS");
  return { kind: "create-view", ...heading, columns, comment, query: cursor.sourced(() => parseQuery(cursor)) };
}

function parseTable(cursor: Cursor, heading: Heading, mustExist: boolean): CreateTable {
  const hasElements = cursor.at("(");
  const elements = hasElements ? cursor.parenthesized(() => cursor.list(() => parseElements(cursor))).flat() : [];
  const comment = parseComment(cursor);
  if (cursor.at("DISTRIBUTED")) cursor.unsupported("DISTRIBUTED");
  const partitionKeys = acceptBy(cursor, "PARTITIONED") ? cursor.names() : [];
  const options = cursor.accept("WITH") ? parseProperties(cursor) : [];
  const like = cursor.at("LIKE") ? parseLike(cursor) : null;
  const query = like === null && cursor.accept("AS") ? parseQuery(cursor) : null;
  if (!hasElements && like === null && query === null) cursor.fail("a list of columns, LIKE or AS");
  return { kind: "create-table", ...heading, mustExist, elements, comment, partitionKeys, options, like, query };
}

/** A column that is marked as the primary key gives two elements. */
function parseElements(cursor: Cursor): TableElement[] {
  const { position } = cursor;
  if (cursor.accept("WATERMARK", "FOR")) {
    const column = cursor.name("a column name");
    cursor.expect("AS");
    return [{ kind: "watermark", column, expression: cursor.sourced(() => parseExpression(cursor)), position }];
  }
  if (atConstraint(cursor)) return [parsePrimaryKey(cursor, null)];
  const name = cursor.name("a column name");
  const column = parseColumn(cursor, name);
  const keys = atConstraint(cursor) ? [parsePrimaryKey(cursor, name)] : [];
  return [{ ...column, comment: parseComment(cursor) }, ...keys];
}

function parseColumn(cursor: Cursor, name: Name): ColumnDefinition {
  const common = { name, comment: null, position: name.position };
  if (cursor.accept("AS"))
    return { kind: "computed", ...common, expression: cursor.sourced(() => parseExpression(cursor)) };
  const type = parseColumnType(cursor);
  if (cursor.at("DEFAULT") || cursor.at("UNIQUE")) cursor.unsupported(`${cursor.peek().key} on a column`);
  if (!cursor.accept("METADATA")) return { kind: "physical", ...common, ...type };
  const key = cursor.accept("FROM") ? cursor.string() : null;
  return { kind: "metadata", ...common, ...type, key, virtual: cursor.accept("VIRTUAL") };
}

function atConstraint(cursor: Cursor): boolean {
  if (cursor.at("UNIQUE", "(") || cursor.at("FOREIGN", "KEY"))
    cursor.unsupported("A constraint other than PRIMARY KEY");
  return cursor.at("PRIMARY", "KEY") || cursor.at("CONSTRAINT");
}

function parsePrimaryKey(cursor: Cursor, column: Name | null): PrimaryKey {
  const { position } = cursor;
  if (cursor.accept("CONSTRAINT")) cursor.name();
  cursor.expect("PRIMARY", "KEY");
  const columns = column === null ? cursor.names() : [column];
  if (!cursor.accept("NOT", "ENFORCED")) {
    throw new SqlError("Primary keys are not checked, so they must be declared NOT ENFORCED.", position);
  }
  return { kind: "primary-key", columns, position };
}

function parseLike(cursor: Cursor): Like {
  const { position } = cursor.next();
  const table = cursor.path("a table");
  const choices: Like["choices"][number][] = [];
  if (cursor.accept("(")) {
    do {
      const strategy = cursor.expectOneOf("INCLUDING", "EXCLUDING", "OVERWRITING");
      const features = ["GENERATED", "METADATA", "OPTIONS", "WATERMARKS"] as const;
      const others = strategy === "OVERWRITING" ? [] : (["ALL", "CONSTRAINTS", "DISTRIBUTION", "PARTITIONS"] as const);
      choices.push({ strategy, feature: cursor.expectOneOf(...others, ...features) });
      cursor.accept(",");
    } while (!cursor.accept(")"));
  }
  return { table, choices, position };
}

function parseComment(cursor: Cursor): string | null {
  return cursor.accept("COMMENT") ? cursor.string() : null;
}
