import { resolve } from "node:path";
import { SqlError } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import type { CatalogEntry } from "../../sql/catalog/entry.js";
import { holdsSecret, maskedValue } from "../../sql/catalog/secrets.js";
import type { StoredObject } from "./format.js";

const PATH_KEY = /^path$|\.location$/;
/** Neither absolute, nor a URL, nor starting with a variable. */
const RELATIVE = /^(?![a-z][a-z\d+.-]*:[/\\]|\/|\$\{env:)/i;

/** The entry in a form that means the same to any process in any folder. Throws if it must not be written down. */
export function storable(entry: CatalogEntry, directory: string): StoredObject {
  const refuse = (problem: string, remedy: string): never => {
    throw new SqlError(
      `The ${entry.kind} '${entry.name}' cannot be kept in the catalog, as ${problem}. ${remedy}, or make it TEMPORARY.`,
    );
  };
  const useVariable = "Write ${env:NAME} in its place";
  if (entry.kind === "table") {
    const secret = Object.entries(entry.options).find(([key, value]) => maskedValue(key, value) !== value);
    if (secret !== undefined) refuse(`its option '${secret[0]}' holds a secret`, useVariable);
    return { ...entry, options: withAbsolutePaths(entry.options, directory) };
  }
  for (const hint of entry.sql.match(/\/\*\+[^]*?\*\//g) ?? []) {
    if (holdsSecret(hint)) refuse("a hint in it holds a secret", useVariable);
    for (const [, key, value] of hint.matchAll(/([\w.-]+)'?\s*=\s*'([^']*)/g)) {
      if (PATH_KEY.test(key) && RELATIVE.test(value)) refuse(`its hint '${key}' is a relative path`, "Give it in full");
    }
  }
  return { ...entry, files: Object.fromEntries(entry.files) };
}

function withAbsolutePaths(options: Settings, directory: string): Settings {
  const absolute = (key: string, value: string): string =>
    PATH_KEY.test(key) && RELATIVE.test(value) ? resolve(directory, value) : value;
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [key, absolute(key, value)]));
}
