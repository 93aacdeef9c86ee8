import { crc32 } from "node:zlib";
import { assert } from "../../common/assert.js";
import { ownerOf } from "../../data/key-groups.js";
import type { Settings } from "../../options/option.js";
import type { Subtask } from "../../planner/regions.js";
import type { OperatorSnapshot } from "../operators/stream/stream-operator.js";
import { childOf, nameOf, parentOf } from "../storage/location.js";
import { type Storage, storageFor } from "../storage/storage.js";
import { CorruptCheckpointError, unreadable } from "./sealed-files.js";
import {
  FORMAT_VERSION,
  type OperatorState,
  type StateFile,
  type StoredKeyGroup,
  type TaskState,
} from "./stored-state.js";

/** Small key groups are written together, up to about this size. */
const WRITE_BYTES = 2 ** 20;

/** Beside the checkpoints' folders. It holds the files that several checkpoints may need. */
export const SHARED_FOLDER = "shared";

export function sharedFileName(checkpoint: number, name: string): string {
  return `${SHARED_FOLDER}/${checkpoint}-${name}`;
}

export function stateFilePath(checkpoint: string, name: string): string {
  const isShared = name.startsWith(`${SHARED_FOLDER}/`);
  return childOf(isShared ? childOf(parentOf(checkpoint), SHARED_FOLDER) : checkpoint, nameOf(name));
}

export interface StateOwner extends Subtask {
  readonly parallelism: number;
  readonly keyGroups: number;
}

/** Writes one task's key groups one after another, and tells where each lies. A task without any writes no file. */
export async function writeOperators(
  directory: string,
  name: string,
  { subtask, parallelism, keyGroups }: StateOwner,
  snapshots: ReadonlyMap<string, OperatorSnapshot>,
  settings: Settings,
): Promise<Omit<TaskState, "source">> {
  const pieces: Uint8Array[] = [Buffer.from(`weir-state ${FORMAT_VERSION}\n`)];
  let length = pieces[0].length;
  const operators = [...snapshots].map(([uid, snapshot]): OperatorState => {
    const stored = [...snapshot.keyGroups].map(([group, bytes]): StoredKeyGroup => {
      assert(ownerOf(group, keyGroups, parallelism) === subtask, `'${uid}' has state only for its task's key groups`);
      pieces.push(bytes);
      length += bytes.length;
      return [group, length - bytes.length, bytes.length, crc32(bytes)];
    });
    return {
      uid,
      watermark: `${snapshot.watermark}`,
      parts: stored.length === 0 ? [] : [{ file: name, keyGroups: stored }],
    };
  });
  if (pieces.length === 1) return { operators, files: [] };
  await (await storageFor(directory, settings)).write(stateFilePath(directory, name), joined(pieces));
  return { operators, files: [{ name, length, crc: pieces.reduce(extendCrc, 0) }] };
}

export async function readOperators(
  directory: string,
  operators: readonly OperatorState[],
  settings: Settings,
): Promise<Map<string, OperatorSnapshot>> {
  const storage = await storageFor(directory, settings);
  const snapshots = new Map<string, OperatorSnapshot>();
  for (const { uid, watermark, parts } of operators) {
    const pieces = new Map<number, Uint8Array[]>();
    for (const part of parts) await readKeyGroups(storage, stateFilePath(directory, part.file), part.keyGroups, pieces);
    const keyGroups = new Map([...pieces].map(([group, all]) => [group, all.length === 1 ? all[0] : concat(all)]));
    snapshots.set(uid, { watermark: Number(watermark), keyGroups });
  }
  return snapshots;
}

export async function verifyStateFile(storage: Storage, directory: string, expected: StateFile): Promise<void> {
  for await (const piece of readStateFile(storage, directory, expected)) void piece;
}

/** Fails after the last piece unless the file is as its checkpoint says. */
export async function* readStateFile(
  storage: Storage,
  directory: string,
  expected: StateFile,
): AsyncIterable<Uint8Array> {
  const path = stateFilePath(directory, expected.name);
  let [length, crc] = [0, 0];
  try {
    for await (const piece of storage.stream(path)) {
      length += piece.length;
      crc = extendCrc(crc, piece);
      yield piece;
    }
  } catch (error) {
    throw unreadable(path, error);
  }
  if (length !== expected.length) {
    throw new CorruptCheckpointError(path, `it has ${length} bytes instead of ${expected.length}`);
  }
  if (crc !== expected.crc) throw new CorruptCheckpointError(path, "its checksum is wrong");
}

/** The groups that one task owns lie side by side, so they are read in one go. */
async function readKeyGroups(
  storage: Storage,
  path: string,
  stored: readonly StoredKeyGroup[],
  into: Map<number, Uint8Array[]>,
): Promise<void> {
  const groups = stored.map(([group, offset, length, crc]) => ({ group, offset, crc, bytes: new Uint8Array(length) }));
  const start = Math.min(...stored.map(([, offset]) => offset));
  const end = Math.max(...stored.map(([, offset, length]) => offset + length));
  let position = start;
  try {
    for await (const piece of start < end ? storage.stream(path, { offset: start, length: end - start }) : []) {
      for (const { offset, bytes } of groups) {
        const [from, to] = [Math.max(offset, position), Math.min(offset + bytes.length, position + piece.length)];
        if (from < to) bytes.set(piece.subarray(from - position, to - position), from - offset);
      }
      position += piece.length;
    }
  } catch (error) {
    throw unreadable(path, error);
  }
  if (position < end) throw new CorruptCheckpointError(path, "it is cut short");
  for (const { group, crc, bytes } of groups) {
    if (crc32(bytes) !== crc) throw new CorruptCheckpointError(path, `the checksum of key group ${group} is wrong`);
    into.set(group, [...(into.get(group) ?? []), bytes]);
  }
}

/** A plain array, since readers slow down once they have seen two kinds. */
function concat(pieces: readonly Uint8Array[]): Uint8Array {
  const { buffer, byteOffset, length } = Buffer.concat(pieces);
  return new Uint8Array(buffer, byteOffset, length);
}

/** Given no bytes, zlib may start over. */
function extendCrc(crc: number, bytes: Uint8Array): number {
  return bytes.length === 0 ? crc : crc32(bytes, crc);
}

function* joined(pieces: readonly Uint8Array[]): Iterable<Uint8Array> {
  let [start, length] = [0, 0];
  for (const [index, piece] of pieces.entries()) {
    length += piece.length;
    if (length < WRITE_BYTES && index < pieces.length - 1) continue;
    yield start === index ? piece : Buffer.concat(pieces.slice(start, index + 1));
    [start, length] = [index + 1, 0];
  }
}
