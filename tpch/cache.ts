import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { TABLE_NAMES } from "./schema.js";

/** Raise it whenever the same scale factor would give other files. */
const CACHE_VERSION = 1;

/**
 * The directory that holds the Parquet tables of a scale factor, after calling `generate` if any is missing. That is
 * all the care it takes: each file appears whole or not at all, and concurrent runs write the same bytes.
 */
export async function cachedTables(
  scaleFactor: number,
  generate: (directory: string) => Promise<void>,
): Promise<string> {
  const directory = join(cacheRoot(), `tpch-v${CACHE_VERSION}`, `sf${scaleFactor}`);
  if (!TABLE_NAMES.every((table) => existsSync(join(directory, `${table}.parquet`)))) await generate(directory);
  return directory;
}

export function cacheRoot(): string {
  const { WEIR_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (WEIR_CACHE_DIR) return resolve(WEIR_CACHE_DIR);
  if (XDG_CACHE_HOME) return resolve(XDG_CACHE_HOME, "weir");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "weir");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "weir", "Cache");
  return join(homedir(), ".cache", "weir");
}
