import type { Settings } from "../../options/option.js";
import { STORAGE_OPTIONS } from "../../options/storage-options.js";
import { childOf } from "./location.js";
import { S3Lock } from "./s3-lock.js";
import { S3Objects } from "./s3-objects.js";
import type { Storage } from "./storage.js";

/** The latest is kept for its open connections. */
let latest: { readonly key: string; readonly objects: S3Objects } | undefined;

export async function s3Storage(settings: Settings): Promise<Storage> {
  const key = JSON.stringify(STORAGE_OPTIONS.map((option) => option.read(settings)));
  if (latest?.key !== key) latest = { key, objects: await S3Objects.connect(settings) };
  const { objects } = latest;
  return {
    read: async (path) => (await objects.read(path))?.bytes ?? null,
    async *stream(path, range) {
      const object = await objects.get(path, range && `bytes=${range.offset}-${range.offset + range.length - 1}`);
      if (object === null) throw Object.assign(new Error(`There is no ${path}`), { code: "ENOENT" });
      yield* object.body;
    },
    write: (path, pieces) => objects.write(path, pieces),
    replace: (path, bytes) => objects.write(path, [bytes]),
    list: (folder) => objects.list(folder, true),
    async remove(path) {
      for (const name of await objects.list(path, false)) await objects.delete(childOf(path, name));
      await objects.delete(path);
    },
    lock: (folder, job, leadership) => S3Lock.acquire(objects, folder, job, leadership),
  };
}
