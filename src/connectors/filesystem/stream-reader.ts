/**
 * Each file is a split. All that are known are assigned before the first is read, so those that wait hold the watermark
 * back and their rows are not late.
 */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { DataError } from "../../common/errors.js";
import { BATCH_ROWS } from "../../data/batch.js";
import { sliceBatch } from "../../data/slice.js";
import type { ReaderContext, SourceEvent } from "../stream-connector.js";
import { pause } from "../stream-support.js";
import { rangeReader, type ScanSpec, type TableReader } from "./file-reader.js";
import { type ListedFile, listFiles } from "./list-files.js";

export interface StreamScanSpec extends ScanSpec {
  readonly root: string;
  /** The files of a bounded table. */
  readonly files: readonly ListedFile[];
  /** Set for a table that is watched, whose readers list it themselves. */
  readonly intervalMs?: number;
  /** The files are a changelog, whose order matters across files, so the first reader takes them all. */
  readonly ordered: boolean;
}

/** Short, since every checkpoint holds one for each file. */
type Position = Unread | Partly | Finished;
type Unread = readonly [];
/** So many rows of the range that starts at this byte have been read. */
type Partly = readonly [...Finished, start: number, rows: number];
type Finished = readonly [size: number, modifiedMs: number];

/** The most that is parsed again to find a position, in a file that can be cut. */
const RANGE_BYTES = 32 * 2 ** 20;

export async function* readFileStream(spec: StreamScanSpec, context: ReaderContext): AsyncGenerator<SourceEvent> {
  const { root, intervalMs } = spec;
  const stored = (context.restored ?? new Map()) as ReadonlyMap<string, Position>;
  const read = await rangeReader(spec, context);
  /** The files that this reader has taken, as they were when it last looked. */
  const taken = new Map<string, Finished>();
  for (let first = true; ; first = false) {
    const listed = intervalMs === undefined ? spec.files : listFiles(root, true);
    if (first) refuseMissing(stored, listed, root);
    const found = new Map<string, ListedFile>();
    listed.forEach((file, index) => {
      const id = idOf(file, root);
      const seen = taken.get(id);
      if (seen !== undefined) checkUnchanged(file, seen, context);
      else if (readerOf(id, index, spec, context.parallelism) === context.subtask) found.set(id, file);
      else return;
      taken.set(id, versionOf(file));
    });
    const positions = new Map([...found.keys()].map((id): [string, Position] => [id, stored.get(id) ?? []]));
    for (const [id, file] of found) checkUnchanged(file, positions.get(id)!, context);
    if (first || found.size > 0) yield { kind: "assigned", positions };
    for (const [split, position] of positions) if (position.length === 2) yield { kind: "finished", split, position };
    for (const [split, position] of positions) {
      if (position.length !== 2) yield* readFile(split, found.get(split)!, position, read);
    }
    if (intervalMs === undefined) return;
    await pause(intervalMs, context.signal);
  }
}

async function* readFile(
  split: string,
  file: ListedFile,
  [, , firstStart = 0, skipped = 0]: readonly number[],
  read: TableReader,
): AsyncGenerator<SourceEvent> {
  const version = versionOf(file);
  for (let start = firstStart; start < file.size; start += RANGE_BYTES) {
    let rows = 0;
    for await (const whole of read({ file, start, end: Math.min(file.size, start + RANGE_BYTES) })) {
      for (let from = start === firstStart ? Math.max(0, skipped - rows) : 0; from < whole.length; from += BATCH_ROWS) {
        const to = Math.min(whole.length, from + BATCH_ROWS);
        const [batch, before] = [sliceBatch(whole, from, to), rows + from];
        const placeOf = (row: number): string =>
          `in row ${before + row + 1} ${start > 0 ? `after byte ${start} ` : ""}of ${file.path}`;
        yield { kind: "rows", split, batch, position: [...version, start, rows + to], placeOf };
      }
      rows += whole.length;
    }
  }
  yield { kind: "finished", split, position: version };
}

function idOf({ path }: ListedFile, root: string): string {
  return path === root ? basename(path) : relative(root, path);
}

function versionOf({ size, modifiedMs }: ListedFile): Finished {
  return [size, Math.floor(modifiedMs)];
}

/** The readers of a bounded table share one listing. Watchers each have their own, so only the name can decide. */
function readerOf(id: string, index: number, { ordered, intervalMs }: StreamScanSpec, parallelism: number): number {
  if (ordered || parallelism === 1) return 0;
  return (intervalMs === undefined ? index : createHash("sha1").update(id).digest().readUInt32LE()) % parallelism;
}

function checkUnchanged(file: ListedFile, position: Position, context: ReaderContext): void {
  if (position.length === 0 || versionOf(file).every((part, index) => part === position[index])) return;
  if (position.length > 2) throw cannotResume(file.path, "has changed");
  context.warn(
    `${file.path} changed after it was read, and is not read again. ` +
      "Write a file under a name that starts with a dot, and rename it when it is complete.",
  );
}

/** A finished file that is gone is not assigned, which drops it from the checkpoints that follow. */
function refuseMissing(stored: ReadonlyMap<string, Position>, listed: readonly ListedFile[], root: string): void {
  const ids = new Set(listed.map((file) => idOf(file, root)));
  for (const [id, position] of stored) {
    if (position.length === 2 || ids.has(id)) continue;
    const path = join(root, id);
    // One that is there but not listed is either empty now, or left out by the query's conditions.
    if (!existsSync(path)) throw cannotResume(path, "is gone");
    if (position.length > 2 && listFiles(path).length === 0) throw cannotResume(path, "has changed");
  }
}

function cannotResume(path: string, fate: string): DataError {
  return new DataError(
    `${path} ${fate} since the checkpoint, which had not read all of it. Put it back as it was, or start over with --fresh.`,
  );
}
