import type { Batch } from "../../../data/batch.js";
import type { TableStatistics } from "../../connector.js";
import type { DataFile, FileFormat, FileRange, FileSchema } from "../format.js";
import { type InputFile, streamFile, withFile } from "../input-file.js";
import { type Heap, withHeap } from "../kernels/heap.js";
import { extrapolate, sampleRanges, totalSize } from "../sample.js";
import { LF } from "./characters.js";
import { parseBatch, type SpanParser } from "./column-parser.js";
import type { Scanner, Spans } from "./spans.js";
import { TextError } from "./text-error.js";
import { type Encoding, type TextSource, textSourceOf } from "./text-source.js";
import { Utf8Window } from "./utf8-window.js";

/** What a text format knows about its records. */
export interface RecordDecoder {
  readonly spans: Spans;
  readonly parsers: readonly SpanParser[];
  readonly scanner?: Scanner;
  /** Rewrites the text of a file that is laid out in another way than `readRecord` expects. */
  readonly adapt?: (source: TextSource) => Promise<TextSource>;
  /** Prepares for a file, and returns where its first row starts. */
  begin(source: TextSource): Promise<number>;
  /** The start of the first record at or after `offset`. Absent when only a scan of the whole file can tell. */
  readonly recordStartFrom?: (source: TextSource, offset: number) => Promise<number>;
  /** Adds the rows of one record, if it has any, to `spans`. Returns where the next starts, or `INCOMPLETE`. */
  readRecord(bytes: Buffer, start: number): number;
}

/** The record goes on past the end of the buffer. */
export const INCOMPLETE = -1;

/** A range holds the records that start in it. */
export function readText(
  { file, start, end }: FileRange,
  decoder: RecordDecoder,
  encoding?: Encoding,
): AsyncIterable<Batch> {
  return streamFile(file, async function* (input) {
    const stored = await textSourceOf(input, encoding);
    const source = (await decoder.adapt?.(stored)) ?? stored;
    const find = source.seekable ? decoder.recordStartFrom : undefined;
    if (find === undefined && start > 0) return;
    const first = await decoder.begin(source);
    const edgeAt = (offset: number): Promise<number> | number =>
      find && offset > first ? find(source, offset) : first;
    const from = await edgeAt(start);
    const to = find && end < source.end ? await edgeAt(end) : source.end;
    if (from >= to) return;
    // Text that is read straight into the kernels' memory need not be copied there.
    const windows = withHeap((heap) => heap.windows);
    const room = windows.pop();
    const window = new Utf8Window(source, source.seekable ? from : 0, to, room);
    try {
      yield* decodeWindows(window, decoder, from);
    } catch (error) {
      throw await window.located(error);
    } finally {
      if (room !== undefined) windows.push(room);
    }
  });
}

async function* decodeWindows(window: Utf8Window, decoder: RecordDecoder, from: number): AsyncGenerator<Batch> {
  let at = 0;
  while (await window.advance(at)) {
    const { bytes, validUtf8 } = window;
    at = window.indexOf(from);
    for (let full = true; full;) {
      const { batch, end } = withHeap((heap) => decodeBatch(heap, decoder, bytes, at, validUtf8));
      at = end;
      full = batch.length >= decoder.spans.batchRows;
      if (batch.length > 0) yield batch;
    }
  }
  if (at < window.bytes.length) throw new TextError("a quote in this record is never closed.", at);
}

/** Takes records until the batch is full or no complete one is left. */
export function decodeBatch(
  heap: Heap,
  decoder: RecordDecoder,
  bytes: Buffer,
  start: number,
  validUtf8: boolean,
): { batch: Batch; end: number } {
  const { spans, parsers, scanner } = decoder;
  spans.open(heap, bytes, start, validUtf8, scanner);
  let end = start;
  const wantsMore = (): boolean => end < bytes.length && spans.rows < spans.batchRows;
  while (wantsMore()) {
    end = spans.addUsualRecords(end, bytes.length, spans.batchRows);
    const next = wantsMore() ? decoder.readRecord(bytes, end) : INCOMPLETE;
    if (next === INCOMPLETE) break;
    end = next;
  }
  return { batch: parseBatch(parsers, spans), end };
}

const SAMPLE_BYTES = 48 * 1024;
/** How much longer than its file a compressed text usually is. */
const EXPANSION = 4;

/** Samples both ends of the table, which shows the range of a sorted key. */
export async function estimateText(
  format: FileFormat,
  files: readonly DataFile[],
  schema: FileSchema,
): Promise<TableStatistics> {
  const [first, last] = [files[0], files[files.length - 1]];
  const head = { file: first, start: 0, end: Math.min(first.size, SAMPLE_BYTES) };
  const tail = { file: last, start: Math.max(last === first ? head.end : 0, last.size - SAMPLE_BYTES), end: last.size };
  const ranges = tail.start < tail.end ? [head, tail] : [head];
  const samples = await sampleRanges(format, schema, ranges);
  const sampledRows = samples.reduce((total, batch) => total + batch.length, 0);
  const lines = Math.round(totalSize(files) / (await withFile(first, storedLineBytes)));
  return extrapolate(samples, schema.fields, Math.max(sampledRows, lines));
}

async function storedLineBytes(input: InputFile): Promise<number> {
  const source = await textSourceOf(input);
  const read = source.read(source.start, source.end);
  const block = Buffer.allocUnsafe(SAMPLE_BYTES);
  // A damaged file is reported by the scan.
  const text = block.subarray(0, await read(block).catch(() => 0));
  let lines = 0;
  for (let at = text.indexOf(LF); at >= 0; at = text.indexOf(LF, at + 1)) lines++;
  return Math.max(1, text.length / Math.max(1, lines) / (source.seekable ? 1 : EXPANSION));
}
