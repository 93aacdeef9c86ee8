/** Many small files, and wide ones whose columns are inferred. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import type { Instance, Workload } from "./workloads.js";

type Format = "csv" | "json" | "parquet";
type Rows = readonly (readonly number[])[];

const FORMATS: readonly Format[] = ["csv", "json", "parquet"];

function writeRows(path: string, format: Format, rows: Rows): void {
  const names = rows[0].map((_, at) => `c${at}`);
  const columnData = names.map((name, at) => ({ name, type: "INT32" as const, data: rows.map((row) => row[at]) }));
  const contents = {
    csv: () => [names, ...rows].join("\n"),
    json: () =>
      rows.map((row) => JSON.stringify(Object.fromEntries(names.map((name, at) => [name, row[at]])))).join("\n"),
    parquet: () => new Uint8Array(parquetWriteBuffer({ columnData, codec: "UNCOMPRESSED" })),
  };
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents[format]());
}

/** Each file holds its own number. */
function smallFiles(
  name: string,
  format: Format,
  pathOf: (file: number) => string,
  query: (folder: string) => Omit<Instance, "answer">,
): Workload {
  const make = (size: number, folder: string): Instance => {
    for (let file = 0; file < size; file++) writeRows(join(folder, `${pathOf(file)}.${format}`), format, [[file]]);
    return { ...query(folder), answer: [`${size},${size - 1}`] };
  };
  return { name: `files-${name}`, size: 10_000, make };
}

const countIn = (table: string, column = "c0"): string => `SELECT COUNT(c0), MAX(${column}) FROM ${table}`;

function wideFile(format: Format): Workload {
  const make = (size: number, folder: string): Instance => {
    const rows = Array.from({ length: 20 }, (_, row) => Array.from({ length: size }, (_, at) => row + at));
    writeRows(join(folder, `wide.${format}`), format, rows);
    return { sql: `SELECT * FROM '${folder}'`, answer: rows.map(String) };
  };
  return { name: `inferred-${format}`, size: 2000, make };
}

export const FILE_WORKLOADS: readonly Workload[] = [
  ...FORMATS.map((format) => smallFiles(format, format, String, (folder) => ({ sql: countIn(`'${folder}'`) }))),
  smallFiles(
    "glob",
    "csv",
    (file) => `${file % 100}/${file}`,
    (folder) => ({ sql: countIn(`'${folder}/**/*.csv'`) }),
  ),
  smallFiles(
    "partitions",
    "parquet",
    (file) => `k=${file}/part`,
    (folder) => ({ sql: `${countIn(`'${folder}'`, "k")} WHERE k >= 0` }),
  ),
  smallFiles("watermarks", "json", String, (folder) => ({
    setup: `CREATE TABLE files (c0 INT, ts AS TO_TIMESTAMP_LTZ(c0, 0), WATERMARK FOR ts AS ts)
      WITH ('connector' = 'filesystem', 'path' = '${folder}', 'format' = 'json')`,
    sql: countIn(
      "TABLE(TUMBLE(TABLE files, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start < TIMESTAMP '2000-01-01 00:00:00'",
    ),
  })),
  ...FORMATS.map(wideFile),
];
