import { type Position, SqlError } from "../../common/errors.js";
import type { CreateFunction, DropFunction, FunctionName } from "../ast.js";
import type { Cursor } from "./cursor.js";

export function atFunction(cursor: Cursor): boolean {
  return cursor.at("FUNCTION") || cursor.at("SYSTEM", "FUNCTION");
}

export function parseCreateFunction(
  cursor: Cursor,
  { temporary, replace, position }: { temporary: boolean; replace: boolean; position: Position },
): CreateFunction {
  const system = parseKeywords(cursor);
  const onConflict = replace ? "replace" : cursor.accept("IF", "NOT", "EXISTS") ? "ignore" : "fail";
  const name = parseName(cursor, temporary, system);
  cursor.expect("AS");
  const identifier = cursor.string("a module's path in single quotes");
  const languagePosition = cursor.position;
  if (!cursor.accept("LANGUAGE", "JAVASCRIPT")) {
    throw new SqlError("Weir runs only functions in JavaScript. Write LANGUAGE JAVASCRIPT here.", languagePosition);
  }
  const [, path = identifier, exportName = null] = /^(.*)#([\p{ID_Continue}$]+)$/u.exec(identifier) ?? [];
  return { kind: "create-function", ...name, onConflict, path, exportName, position };
}

export function parseDropFunction(cursor: Cursor, temporary: boolean, position: Position): DropFunction {
  const system = parseKeywords(cursor);
  const ifExists = cursor.accept("IF", "EXISTS");
  return { kind: "drop-function", ...parseName(cursor, temporary, system), ifExists, position };
}

/** Gives whether SYSTEM is among them. */
function parseKeywords(cursor: Cursor): boolean {
  const system = cursor.accept("SYSTEM");
  cursor.expect("FUNCTION");
  return system;
}

function parseName(cursor: Cursor, temporary: boolean, system: boolean): FunctionName {
  const name = cursor.path("a name for the function");
  if (system && name.length > 1) throw new SqlError("A system function is in no database.", name[0].position);
  return { name, temporary, system };
}
