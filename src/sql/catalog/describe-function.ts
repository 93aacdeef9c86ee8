import { quoteName } from "../../data/types.js";
import { CATALOG_NAME } from "./catalog.js";
import { quoteText } from "./describe.js";
import type { CatalogFunction } from "./entry.js";

/** The statement that would create the function, from any directory. */
export function createFunctionStatement({ database, name, temporary, definition }: CatalogFunction): string {
  const modifiers = `${temporary ? "TEMPORARY " : ""}${database === null ? "SYSTEM " : ""}`;
  const path = (database === null ? [name] : [CATALOG_NAME, database, name]).map(quoteName).join(".");
  const identifier = quoteText(`${definition.module.path}#${definition.exportName}`);
  return `CREATE ${modifiers}FUNCTION ${path}\nAS ${identifier} LANGUAGE JAVASCRIPT`;
}
