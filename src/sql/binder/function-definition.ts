import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { findAggregateFunction, findScalarFunction, findWindowFunction } from "../../functions/registry.js";
import type { CreateFunction, DropFunction, FunctionName, Path } from "../ast.js";
import type { BindOptions } from "../bound-statement.js";
import { type Catalog, type CatalogChange, foldFunctionName } from "../catalog/catalog.js";
import type { CatalogFunction } from "../catalog/entry.js";
import { pathText } from "../names.js";
import { hasOwnSyntax } from "../parser/call.js";
import { positioned } from "./environment.js";
import { GROUPING_FUNCTIONS } from "./function-call.js";
import { isGroupWindowProperty } from "./group-window.js";
import { WINDOW_INTERVALS } from "./window-shape.js";

export async function bindCreateFunction(node: CreateFunction, options: BindOptions): Promise<CatalogChange> {
  const place = placeOf(node, options.catalog);
  const { position } = node.name[0];
  if (isBuiltIn(place.name.toUpperCase())) {
    throw new SqlError(`'${place.name}' is a built-in function. Choose another name.`, position);
  }
  if (node.onConflict !== "replace" && options.catalog.functionAt(place) !== undefined) {
    if (node.onConflict === "ignore") return { kind: "none" };
    throw new SqlError(`A function named '${place.name}' already exists. Use CREATE OR REPLACE.`, position);
  }
  try {
    if (options.loadFunction === undefined) throw new SqlError("JavaScript functions cannot be loaded here.");
    return { kind: "put-function", entry: { ...place, definition: await options.loadFunction(node) } };
  } catch (error) {
    throw positioned(error, position);
  }
}

export function bindDropFunction(node: DropFunction, catalog: Catalog): CatalogChange {
  const place = placeOf(node, catalog);
  // As for a table, the modifiers can be left out where they make no difference.
  const [entry, ...others] = catalog
    .functionsSeenFrom(place.database ?? catalog.currentDatabase)
    .filter(({ name, temporary }) => name === place.name && (temporary || !node.temporary))
    .filter(({ database }) => database === place.database || (node.name.length === 1 && !node.system));
  const exact = catalog.functionAt(place);
  if (exact !== undefined || (entry !== undefined && others.length === 0)) {
    return { kind: "drop-function", entry: exact ?? entry };
  }
  if (entry !== undefined) {
    const advice = "Add TEMPORARY or SYSTEM as it was created.";
    throw new SqlError(`Several functions are named '${place.name}'. ${advice}`, node.name[0].position);
  }
  if (node.ifExists) return { kind: "none" };
  throw unknown(node.name, catalog);
}

export function getFunction(path: Path, catalog: Catalog): CatalogFunction {
  const name = foldFunctionName(path[path.length - 1].text);
  const found = catalog
    .functionsSeenFrom(catalog.databaseOf(path))
    .find((entry) => entry.name === name && (path.length === 1 || entry.database !== null));
  if (found === undefined) throw unknown(path, catalog);
  return found;
}

function unknown(path: Path, catalog: Catalog): SqlError {
  const { text } = path[path.length - 1];
  const names = catalog.functionsSeenFrom(catalog.databaseOf(path)).map(({ name }) => name);
  const advice = names.includes(foldFunctionName(text)) ? " Check TEMPORARY and SYSTEM." : didYouMean(text, names);
  return new SqlError(`Unknown user function '${pathText(path)}'.${advice}`, path[0].position);
}

function placeOf({ name, temporary, system }: FunctionName, catalog: Catalog): Omit<CatalogFunction, "definition"> {
  const database = system ? null : catalog.databaseOf(name);
  return { database, name: foldFunctionName(name[name.length - 1].text), temporary };
}

function isBuiltIn(name: string): boolean {
  return (
    (findScalarFunction(name) ?? findAggregateFunction(name) ?? findWindowFunction(name)) !== undefined ||
    [...GROUPING_FUNCTIONS, ...WINDOW_INTERVALS.keys(), "UNNEST"].includes(name) ||
    isGroupWindowProperty(name) ||
    hasOwnSyntax(name)
  );
}
