import { DataError, messageOf } from "../../../common/errors.js";
import type { Option, Settings } from "../../../options/option.js";
import type { Warnings } from "../format.js";
import { blocksOf, type InputFile } from "../input-file.js";
import { hint } from "./file-text-options.js";

/** Fills the start of `target` with the next bytes of some UTF-8 text. Returns how many, and 0 only at the end. */
export type ByteReader = (target: Uint8Array) => Promise<number>;

/** The text in a file, without its byte order mark. */
export interface TextSource {
  readonly path: string;
  /** Where the text starts and ends. Unless it is seekable, it starts at 0 and its end is not known. */
  readonly start: number;
  readonly end: number;
  /** False for files that are compressed or converted, which can only be read whole. */
  readonly seekable: boolean;
  readonly read: (start: number, end: number) => ByteReader;
  /** The text that this one was made from by replacing single bytes. Lines are counted in that one. */
  readonly original?: TextSource;
  /** Set if what is not UTF-8 may be taken for Windows-1252, and called when that happens. */
  readonly onWindows1252?: () => void;
}

/** What is known of the encoding of files without a byte order mark. By default they are UTF-8. */
export interface Encoding {
  readonly charset?: string;
  readonly onWindows1252?: (path: string) => void;
}

/** Only an inferred table guesses. */
export function encodingFrom(
  option: Option<string | undefined>,
  options: Settings,
  inferred: boolean,
  context: Warnings,
): Encoding {
  const charset = option.read(options);
  if (charset !== undefined || !inferred) return { charset };
  const remedy = `If letters look wrong, name its encoding, as in ${hint(option, "windows-1250")}.`;
  return { onWindows1252: (path) => context.warn(`${path} is not UTF-8, and is read as Windows-1252. ${remedy}`) };
}

const OTHER_FILES = new Map([
  ["504b0304", "a ZIP archive, such as an .xlsx workbook"],
  ["d0cf11e0", "an .xls workbook"],
  ["28b52ffd", "compressed with Zstandard"],
  ["fd377a58", "compressed with xz"],
  ["fffe0000", "in UTF-32"],
  ["0000feff", "in UTF-32"],
]);

export async function textSourceOf(input: InputFile, encoding: Encoding = {}): Promise<TextSource> {
  const { path, size } = input;
  const head = await input.read(0, Math.min(size, 4));
  const other = OTHER_FILES.get(head.toString("hex"));
  if (other !== undefined) throw new DataError(`${path} is ${other}. Save it as UTF-8 text, plain or with gzip.`);
  const compressed = head[0] === 0x1f && head[1] === 0x8b;
  const marked = markLength(head) > 0;
  const charset = marked || encoding.charset === "utf-8" ? undefined : encoding.charset;
  const onWindows1252 = marked ? undefined : encoding.onWindows1252?.bind(undefined, path);
  if (compressed || charset !== undefined || utf16Of(head) !== undefined) {
    const read = (): ByteReader => readerOf(asUtf8(compressed ? gunzipped(input) : blocksOf(input), charset), path);
    return { path, start: 0, end: Infinity, seekable: false, read, onWindows1252 };
  }
  const read = (start: number, end: number): ByteReader => {
    let position = start;
    return (target) => {
      const length = Math.max(0, Math.min(target.length, end - position));
      return new Promise((resolve) => {
        // Handing the read to another thread costs more than the read, and leaves the bytes in another core's cache.
        input.readNow(target.subarray(0, length), position);
        position += length;
        resolve(length);
      });
    };
  };
  return { path, start: markLength(head), end: size, seekable: true, read, onWindows1252 };
}

function markLength(head: Uint8Array): number {
  return head[0] === 0xef && head[1] === 0xbb && head[2] === 0xbf ? 3 : 0;
}

/** Without a byte order mark, UTF-16 shows in the zero bytes of its first two characters. */
function utf16Of([a, b, c, d]: Uint8Array): string | undefined {
  if ((a === 0xff && b === 0xfe) || (a > 0 && b === 0 && c > 0 && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b > 0 && c === 0 && d > 0)) return "utf-16be";
  return undefined;
}

async function* gunzipped(input: InputFile): AsyncGenerator<Uint8Array> {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  // A failure reaches the consumer through the stream that is returned, so the callback has nothing to do.
  yield* pipeline(blocksOf(input), createGunzip({ chunkSize: 64 * 1024 }), () => undefined);
}

async function* asUtf8(blocks: AsyncIterable<Uint8Array>, charset: string | undefined): AsyncGenerator<Uint8Array> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let first = true;
  for await (const block of blocks) {
    const encoding = first && markLength(block) === 0 ? (utf16Of(block) ?? charset) : undefined;
    if (encoding !== undefined) decoder = new TextDecoder(encoding, { fatal: true });
    yield decoder
      ? Buffer.from(decoder.decode(block, { stream: true }))
      : block.subarray(first ? markLength(block) : 0);
    first = false;
  }
  decoder?.decode();
}

function readerOf(blocks: AsyncIterator<Uint8Array, void>, path: string): ByteReader {
  let rest: Uint8Array = new Uint8Array(0);
  return async (target) => {
    let filled = 0;
    while (filled < target.length) {
      if (rest.length === 0) {
        const next = await blocks.next().catch((error: unknown) => {
          throw new DataError(`Cannot read ${path}: ${messageOf(error)}.`);
        });
        if (next.done) break;
        rest = next.value;
      }
      const length = Math.min(rest.length, target.length - filled);
      target.set(rest.subarray(0, length), filled);
      rest = rest.subarray(length);
      filled += length;
    }
    return filled;
  };
}
