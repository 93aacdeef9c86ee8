import { type ColumnMetaData, parquetMetadata, type ParquetParsers, type RowGroup } from "hyparquet";
import { DataError } from "../../../common/errors.js";
import type { DataFile } from "../format.js";
import type { InputFile } from "../input-file.js";
import { MAX_METADATA_BYTES } from "../limits.js";
import { unreadable } from "../stored-columns.js";
import { checkThrift } from "./check-thrift.js";
import { columnsOf, type LeafNode, leavesOf, type ParquetColumn } from "./schema-tree.js";

export interface Footer {
  readonly columns: readonly ParquetColumn[];
  readonly rowGroups: readonly RowGroup[];
}

export const MAGIC = "PAR1";
/** The footer's length and the magic. */
const TAIL_BYTES = 8;
const MAX_CLAIMED_ROWS = 2 ** 32;
const MAX_CACHED_BYTES = 4 * 2 ** 20;

const same = <T>(value: T): T => value;

/** Keeps statistics as they are stored. */
const RAW_VALUES: Partial<ParquetParsers> = {
  dateFromDays: same,
  timestampFromMilliseconds: same,
  timestampFromMicroseconds: same,
  timestampFromNanoseconds: same,
  stringFromBytes: same,
};

/** Parsing a footer takes far longer than reading it again to see that it has not changed. */
const cache = new Map<DataFile["path"], { bytes: Buffer; footer: Footer }>();
let cachedBytes = 0;

export async function readFooter(input: InputFile): Promise<Footer> {
  const { path, size } = input;
  const tail = await input.read(Math.max(0, size - TAIL_BYTES), Math.min(size, TAIL_BYTES));
  const magic = tail.toString("latin1", 4);
  if (magic === "PARE") throw new DataError(`${path} is encrypted, which is not supported.`);
  if (magic !== MAGIC)
    throw new DataError(`${path} is not a Parquet file, or is cut short: it does not end with ${MAGIC}.`);
  const length = tail.readUint32LE(0) + TAIL_BYTES;
  input.checkRange(size - length, length);
  if (length > MAX_METADATA_BYTES) {
    throw new DataError(`Cannot read ${path}: its footer is larger than the limit of 100 MB.`);
  }
  const bytes = await input.read(size - length, length);
  const cached = cache.get(path);
  if (cached?.bytes.equals(bytes)) return cached.footer;

  const footer = parseFooter(bytes, path);
  if ((cachedBytes += length) > MAX_CACHED_BYTES) {
    cache.clear();
    cachedBytes = length;
  }
  cache.set(path, { bytes, footer });
  return footer;
}

function parseFooter(bytes: Buffer, path: string): Footer {
  try {
    checkThrift(bytes, 0);
    const { schema, row_groups } = parquetMetadata(bytes.buffer as ArrayBuffer, {
      parsers: RAW_VALUES,
      geoparquet: false,
    });
    const columns = columnsOf(schema);
    const leaves = columns.flatMap(({ node }) => (node ? leavesOf(node) : []));
    for (const group of row_groups) checkRowGroup(group, leaves);
    return { columns, rowGroups: row_groups.filter((group) => group.num_rows > 0n) };
  } catch (error) {
    throw unreadable(path, "Parquet", error);
  }
}

/** COUNT(*) reads nothing but the number of rows, so the columns must bear it out. */
function checkRowGroup({ num_rows, columns }: RowGroup, leaves: readonly LeafNode[]): void {
  const rows = Number(num_rows);
  if (rows === 0) return;
  if (!(rows > 0 && rows <= MAX_CLAIMED_ROWS)) throw new RangeError(`a row group claims ${rows} rows.`);
  for (const { chunk, repeated } of leaves) {
    if (chunk >= columns.length) throw new RangeError("a row group lacks a column.");
    const values = Number(columns[chunk].meta_data?.num_values ?? rows);
    if (repeated > 0 ? values >= rows : values === rows) continue;
    throw new RangeError(`a row group of ${rows} rows has a column of ${values} values.`);
  }
}

export function chunkOf(group: RowGroup, index: number): ColumnMetaData {
  const { file_path, meta_data } = group.columns[index];
  if (file_path || !meta_data) throw new RangeError("a column is encrypted or lies in another file.");
  return meta_data;
}

/** Some writers give 0 for the offset of a dictionary that is not there. */
export function startOf({ dictionary_page_offset: dictionary, data_page_offset: data }: ColumnMetaData): number {
  return Number(dictionary && (dictionary < data || data === 0n) ? dictionary : data);
}
