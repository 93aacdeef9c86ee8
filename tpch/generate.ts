import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { FILE_FORMATS, type FileFormat } from "./generator/file-formats.js";
import { generateOnThreads } from "./generator/generator-threads.js";
import type { Range } from "./generator/range.js";
import { buildTextPool } from "./generator/text-pool.js";
import { unitCount } from "./scale.js";
import { SCHEMA, TABLE_NAMES, type TableName } from "./schema.js";
import { writeAtomically } from "./write-atomically.js";

export interface GenerationOptions {
  readonly scaleFactor: number;
  readonly format: FileFormat;
  readonly directory: string;
  readonly signal?: AbortSignal;
  /** Called with the share that is done, and the table being written. */
  readonly onProgress?: (share: number, table: TableName) => void;
}

/** A range is also a row group in Parquet. */
const ROWS_PER_RANGE = 120 * 1024;

/** Writes `lineitem.parquet` or `lineitem.tbl`, and so on. Each file appears whole or not at all. */
export async function generateTables({
  scaleFactor,
  format,
  directory,
  signal,
  onProgress,
}: GenerationOptions): Promise<void> {
  await mkdir(directory, { recursive: true });
  const ranges = TABLE_NAMES.flatMap((table) => rangesOf(table, scaleFactor));
  const pieces = generateOnThreads(ranges, { format, textPool: buildTextPool() }, signal);
  let written = 0;

  async function* bytesOf(table: TableName): AsyncGenerator<Uint8Array> {
    const file = FILE_FORMATS[format].openFile(SCHEMA[table]);
    while (ranges[written]?.table === table) {
      yield* file.add((await pieces.next()).value as never);
      written++;
      onProgress?.(written / ranges.length, table);
    }
    yield* file.finish();
  }

  try {
    for (const table of TABLE_NAMES) await writeAtomically(join(directory, `${table}.${format}`), bytesOf(table));
  } finally {
    await pieces.return(undefined);
  }
}

function rangesOf(table: TableName, scaleFactor: number): Range[] {
  const total = unitCount(table, scaleFactor);
  // Their units have four rows, at least on average.
  const step = table === "lineitem" || table === "partsupp" ? ROWS_PER_RANGE / 4 : ROWS_PER_RANGE;
  return Array.from({ length: Math.ceil(total / step) }, (_, index) => {
    const firstUnit = index * step;
    return { table, scaleFactor, firstUnit, units: Math.min(step, total - firstUnit) };
  });
}
