import { readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { DataFile } from "../formats/format.js";
import { expandGlob } from "./glob.js";
import { settledNames } from "./staging.js";

export interface ListedFile extends DataFile {
  /** The directories between the table's root and the file. */
  readonly folders: readonly string[];
}

export function isHidden(name: string): boolean {
  return name.startsWith(".") || name.startsWith("_");
}

/**
 * The file at `root`, or those below it in order of their names. Empty files hold no rows and are left out. In a `live`
 * directory, what is removed during the listing is left out too. A path that does not exist as it is may be a glob.
 */
export function listFiles(root: string, live = false): ListedFile[] {
  const files: ListedFile[] = [];
  // A watcher takes files as they come, and must not fail for a writer that is slow.
  const visibleNames = (directory: string): string[] =>
    inNaturalOrder((live ? readdirSync(directory) : settledNames(directory)).filter((entry) => !isHidden(entry)));
  const visit = (path: string, stats: Stats, folders: readonly string[], ancestors: readonly Stats[]): void => {
    if (stats.isFile()) {
      if (stats.size > 0) files.push({ path, size: stats.size, modifiedMs: stats.mtimeMs, folders });
    } else if (!stats.isDirectory()) {
      throw new SqlError(`${path} is neither a regular file nor a directory.`);
    } else if (!ancestors.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino)) {
      const inside = ancestors.length === 0 ? folders : [...folders, basename(path)];
      for (const name of visibleNames(path)) {
        try {
          visit(join(path, name), statSync(join(path, name)), inside, [...ancestors, stats]);
        } catch (error) {
          if (!live || (error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
        }
      }
    }
  };
  try {
    const stats = statSync(root, { throwIfNoEntry: false });
    if (stats !== undefined) visit(root, stats, [], []);
    else {
      const { base, matches } = expandGlob(root, visibleNames) ?? notFound(root);
      if (matches.length === 0 && !live) throw new SqlError(`No file matches ${root}.`);
      for (const names of matches) {
        const path = join(base, ...names);
        const found = statSync(path, { throwIfNoEntry: !live });
        if (found !== undefined) visit(path, found, found.isFile() ? names.slice(0, -1) : names, []);
      }
    }
  } catch (error) {
    throw error instanceof SqlError ? error : new SqlError(`Cannot read ${root}: ${messageOf(error)}`);
  }
  return files;
}

/** part-2 comes before part-10. */
function inNaturalOrder(names: readonly string[]): string[] {
  return names
    .map((name) => ({ name, key: `${name.replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\0${name}` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ name }) => name);
}

function notFound(path: string): never {
  const siblings = statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory() ? readdirSync(dirname(path)) : [];
  throw new SqlError(`There is no file or directory ${path}.${didYouMean(basename(path), siblings)}`);
}
