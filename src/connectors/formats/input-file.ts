import { closeSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import { DataError, messageOf } from "../../common/errors.js";
import type { DataFile } from "./format.js";

/** Node takes a length of 31 bits. */
const MAX_READ_BYTES = 2 ** 30;
/** So much is read sooner than another thread can be asked to, above all while every core is busy. */
const SMALL_READ_BYTES = 128 * 1024;

const readLater = promisify(read);

/** An open file, up to the size that it had when the statement was planned. */
export class InputFile {
  /** Closing waits for these, lest they read another file that gets the same descriptor. */
  private readonly reads = new Set<Promise<unknown>>();
  private isClosed = false;

  private constructor(
    readonly path: string,
    readonly size: number,
    private readonly descriptor: number,
  ) {}

  static open({ path, size }: DataFile): InputFile {
    try {
      return new InputFile(path, size, openSync(path, "r"));
    } catch (error) {
      throw new DataError(`Cannot read ${path}: ${messageOf(error)}`);
    }
  }

  checkRange(position: number, length: number): void {
    if (position >= 0 && length >= 0 && position + length <= this.size) return;
    throw new DataError(`${this.path} is damaged or cut short: it refers to bytes beyond its end.`);
  }

  /** Exactly `length` bytes, in a buffer of their own. */
  async read(position: number, length: number): Promise<Buffer> {
    this.checkRange(position, length);
    const bytes = Buffer.allocUnsafeSlow(length);
    await this.readInto(bytes, position);
    return bytes;
  }

  async readInto(target: Uint8Array, position: number): Promise<void> {
    if (target.length <= SMALL_READ_BYTES) return this.readNow(target, position);
    for (let filled = 0; filled < target.length;) {
      const length = Math.min(MAX_READ_BYTES, target.length - filled);
      const reading = readLater(this.openDescriptor, target, filled, length, position + filled);
      this.reads.add(reading);
      const { bytesRead } = await reading.finally(() => this.reads.delete(reading));
      filled += this.checked(bytesRead);
    }
  }

  /** Blocks the thread, for a target that cannot be held while others run. */
  readNow(target: Uint8Array, position: number): void {
    for (let filled = 0; filled < target.length;) {
      filled += this.checked(readSync(this.openDescriptor, target, filled, target.length - filled, position + filled));
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled(this.reads);
    closeSync(this.descriptor);
  }

  private get openDescriptor(): number {
    if (this.isClosed) throw new DataError(`${this.path} was closed while it was being read.`);
    return this.descriptor;
  }

  private checked(bytesRead: number): number {
    if (bytesRead === 0) throw new DataError(`${this.path} became shorter while it was being read.`);
    return bytesRead;
  }
}

export async function withFile<T>(file: DataFile, use: (input: InputFile) => Promise<T>): Promise<T> {
  const input = InputFile.open(file);
  try {
    return await use(input);
  } finally {
    await input.close();
  }
}

/** Closes the file also when the consumer stops early. */
export async function* streamFile<T>(file: DataFile, use: (input: InputFile) => AsyncIterable<T>): AsyncGenerator<T> {
  const input = InputFile.open(file);
  try {
    yield* use(input);
  } finally {
    await input.close();
  }
}

const BLOCK_BYTES = 256 * 1024;

export async function* blocksOf(input: InputFile): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < input.size; at += BLOCK_BYTES) yield input.read(at, Math.min(BLOCK_BYTES, input.size - at));
}
