import type { Pieces } from "../../common/local-files.js";
import type { Settings } from "../../options/option.js";
import type { Leadership } from "./holder.js";
import { localStorage } from "./local-storage.js";
import { isInS3 } from "./location.js";

/** Where checkpoints and job records are kept. Paths are locations, and every write is durable once it resolves. */
export interface Storage {
  /** `null` if there is no such file. */
  read(path: string): Promise<Buffer | null>;
  /** Fails with the code ENOENT if there is no such file, and ends early if the file does. */
  stream(path: string, range?: { readonly offset: number; readonly length: number }): AsyncIterable<Uint8Array>;
  /** Makes the folders above it. A crash may leave a part of the file. */
  write(path: string, pieces: Pieces): Promise<void>;
  /** The same, but whole or not at all. */
  replace(path: string, bytes: Uint8Array, options?: { readonly isPrivate?: boolean }): Promise<void>;
  /** The names of its files and folders, if it exists. */
  list(folder: string): Promise<string[]>;
  /** A file or a whole folder, if it exists. */
  remove(path: string): Promise<void>;
  /** Rejects if a live process holds the folder, unless that is a former leader. */
  lock(folder: string, job: string, leadership?: Leadership): Promise<Lock>;
}

/** Keeps a folder to one job, and fences a holder that has lost it without noticing, as after a long pause. */
export interface Lock {
  /** A former holder may have one write under way, which fails once this holder has replaced the same file. */
  readonly mayBeOvertaken: boolean;
  /** A later `replace` of this file fails if anyone else has changed it. */
  read(path: string): Promise<Buffer | null>;
  /** As `Storage.replace`, but never over what a later holder wrote. */
  replace(path: string, bytes: Uint8Array): Promise<void>;
  /** Rejects if the lock is lost. */
  check(): Promise<void>;
  release(): Promise<void>;
}

/** `settings` give S3's address and credentials. */
export async function storageFor(location: string, settings: Settings): Promise<Storage> {
  return isInS3(location) ? (await import("./s3-storage.js")).s3Storage(settings) : localStorage;
}
