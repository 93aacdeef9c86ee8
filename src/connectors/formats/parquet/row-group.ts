/**
 * What is kept of a footer's row groups. The library gives a dozen objects for each column chunk, which every full
 * collection in every slot would have to visit.
 */
import type { ColumnMetaData, CompressionCodec, RowGroup as StoredRowGroup } from "hyparquet";
import type { LeafNode } from "./schema-tree.js";

export interface RowGroup {
  readonly rows: number;
  /** `null` for one that is encrypted or lies in another file. */
  readonly chunks: readonly (ColumnChunk | null)[];
}

export interface ColumnChunk {
  readonly start: number;
  readonly byteLength: number;
  readonly uncompressedBytes: number;
  readonly entries: number;
  readonly codec: CompressionCodec;
  readonly nulls: number;
  readonly distinct: number | undefined;
  /** As they are stored. */
  readonly min: unknown;
  readonly max: unknown;
}

const MAX_CLAIMED_ROWS = 2 ** 32;

/** Those that have rows. */
export function rowGroupsOf(stored: readonly StoredRowGroup[], leaves: readonly LeafNode[]): RowGroup[] {
  const withSignedOrder = new Set(leaves.filter(isSignedInteger).map(({ chunk }) => chunk));
  return stored
    .filter((group) => Number(group.num_rows) !== 0)
    .map((group) => ({
      rows: checkedRows(group, leaves),
      chunks: group.columns.map(({ file_path, meta_data }, index) =>
        file_path || !meta_data ? null : columnChunkOf(meta_data, withSignedOrder.has(index)),
      ),
    }));
}

/** COUNT(*) reads nothing but the number of rows, so the columns must bear it out. */
function checkedRows({ num_rows, columns }: StoredRowGroup, leaves: readonly LeafNode[]): number {
  const rows = Number(num_rows);
  if (!(rows > 0 && rows <= MAX_CLAIMED_ROWS)) throw new RangeError(`a row group claims ${rows} rows.`);
  for (const { chunk, repeated } of leaves) {
    if (chunk >= columns.length) throw new RangeError("a row group lacks a column.");
    const values = Number(columns[chunk].meta_data?.num_values ?? rows);
    if (repeated > 0 ? values >= rows : values === rows) continue;
    throw new RangeError(`a row group of ${rows} rows has a column of ${values} values.`);
  }
  return rows;
}

export function chunkOf({ chunks }: RowGroup, index: number): ColumnChunk {
  const chunk = chunks[index];
  if (!chunk) throw new RangeError("a column is encrypted or lies in another file.");
  return chunk;
}

function columnChunkOf(metadata: ColumnMetaData, hasSignedOrder: boolean): ColumnChunk {
  const { dictionary_page_offset: dictionary, data_page_offset: data, statistics = {} } = metadata;
  // The older pair of bounds compares bytes as signed.
  const older = hasSignedOrder ? statistics : {};
  return {
    // Some writers give 0 for the offset of a dictionary that is not there.
    start: Number(dictionary && (dictionary < data || data === 0n) ? dictionary : data),
    byteLength: Number(metadata.total_compressed_size),
    uncompressedBytes: Number(metadata.total_uncompressed_size ?? 0),
    entries: Number(metadata.num_values),
    codec: metadata.codec,
    nulls: Number(statistics.null_count ?? 0),
    distinct: statistics.distinct_count === undefined ? undefined : Number(statistics.distinct_count),
    min: statistics.min_value ?? older.min,
    max: statistics.max_value ?? older.max,
  };
}

function isSignedInteger({ element: { type, converted_type } }: LeafNode): boolean {
  return type?.startsWith("INT") === true && !converted_type?.startsWith("UINT");
}
