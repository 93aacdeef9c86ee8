import { mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import { generateOnThreads } from "./generator/generator-threads.js";
import type { Range } from "./generator/range.js";
import { buildTextPool } from "./generator/text-pool.js";
import { unitCount } from "./scale.js";
import { TABLE_NAMES, type TableName } from "./schema.js";
import { writeAtomically } from "./write-atomically.js";

export type FileFormat = "parquet" | "tbl";

export interface GenerationOptions {
  readonly scaleFactor: number;
  readonly format: FileFormat;
  readonly directory: string;
  readonly signal?: AbortSignal;
  /** Called with the share that is done, and the table being written. */
  readonly onProgress?: (share: number, table: TableName) => void;
}

const ROWS_PER_RANGE = 131_072;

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
  const pieces = generateOnThreads<Uint8Array>(ranges, { textPool: buildTextPool() }, signal);
  let written = 0;
  try {
    for (const table of TABLE_NAMES) {
      await writeAtomically(join(directory, `${table}.${format}`), async (path) => {
        const file = await open(path, "w");
        try {
          while (ranges[written]?.table === table) {
            await file.writeFile((await pieces.next()).value as Uint8Array);
            written++;
            onProgress?.(written / ranges.length, table);
          }
        } finally {
          await file.close();
        }
      });
    }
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
