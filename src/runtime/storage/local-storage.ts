import { createReadStream } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
import {
  draftIn,
  makeFolder,
  readIfThere,
  renameSynced,
  syncFolder,
  unlessMissing,
  withoutDraft,
  writeSynced,
} from "../../common/local-files.js";
import type { Storage } from "./storage.js";

const READ_BYTES = 2 ** 20;
const OWNER_ONLY = 0o600;

/** A disk of this machine, or a folder that several machines share. */
export const localStorage: Storage = {
  read: readIfThere,
  stream(path, range) {
    const bounds = range && { start: range.offset, end: range.offset + range.length - 1 };
    return createReadStream(path, { highWaterMark: READ_BYTES, ...bounds });
  },
  async write(path, pieces) {
    await makeFolder(dirname(path));
    await writeSynced(path, pieces);
    await syncFolder(dirname(path));
  },
  async replace(path, bytes, { isPrivate = false } = {}) {
    await makeFolder(dirname(path));
    const draft = draftIn(dirname(path));
    try {
      await writeSynced(draft, [bytes], isPrivate ? OWNER_ONLY : undefined);
      await renameSynced(draft, path);
    } catch (error) {
      await rm(draft, { force: true }).catch(() => undefined);
      throw withoutDraft(error, draft, path);
    }
  },
  list: async (folder) => (await unlessMissing(readdir(folder))) ?? [],
  remove: (path) => rm(path, { recursive: true, force: true }),
  async lock(folder, job, leadership) {
    const { LocalLock } = await import("./local-lock.js");
    await makeFolder(folder);
    return LocalLock.acquire(folder, job, leadership);
  },
};
