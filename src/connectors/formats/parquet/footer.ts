import { parquetMetadata, type ParquetParsers } from "hyparquet";
import { DataError } from "../../../common/errors.js";
import type { DataFile } from "../format.js";
import type { InputFile } from "../input-file.js";
import { MAX_METADATA_BYTES } from "../limits.js";
import { unreadable } from "../stored-columns.js";
import { checkThrift } from "./check-thrift.js";
import { type RowGroup, rowGroupsOf } from "./row-group.js";
import { columnsOf, leavesOf, type ParquetColumn } from "./schema-tree.js";

export interface Footer {
  readonly columns: readonly ParquetColumn[];
  readonly rowGroups: readonly RowGroup[];
}

export const MAGIC = "PAR1";
/** The footer's length and the magic. */
const TAIL_BYTES = 8;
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
    return { columns, rowGroups: rowGroupsOf(row_groups, leaves) };
  } catch (error) {
    throw unreadable(path, "Parquet", error);
  }
}
