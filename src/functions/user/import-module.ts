import { createHash } from "node:crypto";
import { readFile, realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../common/errors.js";
import type { ModuleSnapshot, UserFunctions } from "./user-function.js";

export type Exports = Readonly<Record<string, unknown>>;

/**
 * Runs a user's code, so it is only for threads that can be terminated. Where the file is still as it was, it is imported
 * in its place, so that its own imports are found. Otherwise the snapshot's text is imported alone.
 */
export async function importModule({ path, source }: ModuleSnapshot): Promise<Exports> {
  const url = pathToFileURL(path).href;
  if ((await readFile(path, "utf8").catch(() => null)) === source) {
    // A thread keeps each module by its address for ever, so every version needs its own.
    const version = createHash("sha256").update(source).digest("hex").slice(0, 16);
    const exports = (await import(`${url}?version=${version}`)) as Exports;
    if ((await realpath(path)) in createRequire(url).cache) throw new Error("it is CommonJS, not an ES module");
    return exports;
  }
  try {
    const text = Buffer.from(`${source}\n//# sourceURL=${url}`).toString("base64");
    return (await import(`data:text/javascript;base64,${text}`)) as Exports;
  } catch (error) {
    const reason = messageOf(error).replace(/data:text\/javascript;base64,[\w+/=]+/g, path);
    throw new Error(
      `the file is missing where the task runs, or has changed since CREATE FUNCTION, and its text does not load alone (${reason})`,
      { cause: error },
    );
  }
}

/** Gives each function's export, or the error that loading it gave. */
export async function importFunctions(functions: UserFunctions): Promise<Map<string, object>> {
  const loaded = new Map<string, object>();
  for (const [name, { module, exportName }] of Object.entries(functions)) {
    try {
      loaded.set(name, (await importModule(module))[exportName] as object);
    } catch (error) {
      loaded.set(name, new Error(messageOf(error)));
    }
  }
  return loaded;
}
