import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { DRAFT_PREFIX, removeLeftovers } from "../../common/leftovers.js";
import { isMissing, makeFolderNow, syncNow, writeWholeNow } from "../../common/local-files.js";
import { decodeObject, encodeObject, type StoredObject } from "./format.js";

const FILE_NAME = /^[\w-]*\.[\da-f]{16}\.json$/;

/** Tables and views share their names. The hash keeps apart what a file system would not: letter case and odd signs. */
export function fileNameOf(namespace: "database" | "table" | "function", ...path: readonly (string | null)[]): string {
  const hash = createHash("sha256").update(JSON.stringify([namespace, ...path]));
  return `${path.at(-1)!.replace(/\W/g, "_").slice(0, 60)}.${hash.digest("hex").slice(0, 16)}.json`;
}

/**
 * A folder with a file for each object, which appears or changes whole. So processes share it without a lock. Its calls
 * are synchronous, so that no statement sees the catalog half updated.
 */
export class Folder {
  constructor(readonly path: string) {
    makeFolderNow(path);
    void removeLeftovers(path, DRAFT_PREFIX);
  }

  /** The files, each with a stamp that changes when it does. */
  list(): Map<string, string> {
    const stamps = new Map<string, string>();
    for (const name of fs.readdirSync(this.path).filter((each) => FILE_NAME.test(each))) {
      const stats = fs.statSync(join(this.path, name), { throwIfNoEntry: false });
      if (stats !== undefined) stamps.set(name, stampOf(stats));
    }
    return stamps;
  }

  /** Gives nothing if the file has gone since it was listed. */
  read(name: string): StoredObject | undefined {
    const path = join(this.path, name);
    try {
      return decodeObject(fs.readFileSync(path, "utf8"), path);
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  }

  /** Gives the file's stamp, or nothing if it exists and may not be replaced. */
  write(name: string, object: StoredObject, mayReplace: boolean): string | undefined {
    let stamp: string | undefined;
    try {
      writeWholeNow(join(this.path, name), encodeObject(object), (draft, path) => {
        stamp = stampOf(fs.statSync(draft));
        (mayReplace ? fs.renameSync : fs.linkSync)(draft, path);
      });
      return stamp;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EEXIST") return undefined;
      throw error;
    }
  }

  remove(name: string): void {
    fs.rmSync(join(this.path, name), { force: true });
    syncNow(this.path);
  }
}

function stampOf({ ino, mtimeMs, size }: fs.Stats): string {
  return `${ino} ${mtimeMs} ${size}`;
}
