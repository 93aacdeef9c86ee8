import type { Batch } from "../../../data/batch.js";
import { sliceBatch } from "../../../data/slice.js";
import { skippingTest } from "../../skipping.js";
import type { FieldRequest, FileRange, FileSchema, RangeReader, Warnings } from "../format.js";
import { type InputFile, streamFile } from "../input-file.js";
import { checkValueCount } from "../limits.js";
import { bindColumns, type BoundColumn, unreadable } from "../stored-columns.js";
import { assemble } from "./assemble.js";
import { decodeChunk, type StoredChunk } from "./chunk-decoder.js";
import { loadCodec } from "./codecs.js";
import { readFooter } from "./footer.js";
import { VERIFY_CHECKSUMS } from "./parquet-options.js";
import { chunkOf, type ColumnChunk, type RowGroup } from "./row-group.js";
import { type LeafNode, leavesOf, type SchemaNode } from "./schema-tree.js";
import { boundsOf } from "./statistics.js";

const MAX_BATCH_ROWS = 128 * 1024;

interface WantedColumn {
  readonly bound: BoundColumn;
  /** `undefined` if the file lacks the column. */
  readonly node: SchemaNode | undefined;
}

export function parquetReader(
  { fields, options, inferred }: FileSchema,
  request: FieldRequest,
  context: Warnings,
): RangeReader {
  const verifiesChecksums = VERIFY_CHECKSUMS.read(options);
  const mayMatch = skippingTest(request);
  const wantedFields = request.columns.map(({ index }) => fields[index]);
  const positions = new Map(request.columns.map(({ index }, position) => [index, position]));

  async function* read(input: InputFile, range: FileRange): AsyncGenerator<Batch> {
    const { columns, rowGroups } = await readFooter(input);
    const bindings = bindColumns(input.path, columns, { fields: wantedFields, inferred }, context);
    const wanted = bindings.map((bound): WantedColumn => ({ bound, node: columns[bound.source]?.node }));
    try {
      for (const group of rowGroups.filter((candidate) => belongsTo(range, candidate))) {
        if (!mayMatch((index) => boundsOf(group, wanted[positions.get(index)!].node, fields[index].type))) continue;
        const batch = await readRowGroup(input, group, wanted, verifiesChecksums);
        for (let start = 0; start < batch.length; start += MAX_BATCH_ROWS) {
          yield sliceBatch(batch, start, Math.min(batch.length, start + MAX_BATCH_ROWS));
        }
      }
    } catch (error) {
      throw unreadable(input.path, "Parquet", error);
    }
  }

  return (range) => streamFile(range.file, (input) => read(input, range));
}

/** A row group belongs to the range that holds its middle. */
function belongsTo({ file, start, end }: FileRange, group: RowGroup): boolean {
  const last = chunkOf(group, group.chunks.length - 1);
  const middle = (chunkOf(group, 0).start + last.start + last.byteLength) / 2;
  if (!(middle >= 0 && middle < file.size)) throw new RangeError("a row group lies outside it.");
  return middle >= start && middle < end;
}

async function readRowGroup(
  input: InputFile,
  group: RowGroup,
  wanted: readonly WantedColumn[],
  verifiesChecksums: boolean,
): Promise<Batch> {
  const length = group.rows;
  if (wanted.length > 0) checkValueCount("a row group", length);
  const leaves = wanted.flatMap(({ node }) => (node ? leavesOf(node) : []));
  const stored = new Map<LeafNode, StoredChunk>();
  for (const leaf of leaves) stored.set(leaf, await storedChunk(input, chunkOf(group, leaf.chunk), verifiesChecksums));
  const columns = wanted.map(({ bound, node }) =>
    bound.read(length, () => assemble(node!, length, (leaf) => decodeChunk(stored.get(leaf)!, leaf))),
  );
  return { length, columns };
}

async function storedChunk(
  input: InputFile,
  { start, byteLength, entries, codec }: ColumnChunk,
  verifiesChecksums: boolean,
): Promise<StoredChunk> {
  input.checkRange(start, byteLength);
  checkValueCount("a row group", entries);
  return {
    entries,
    byteLength,
    codec: await loadCodec(codec),
    verifiesChecksums,
    readInto: (target) => input.readNow(target, start),
  };
}
