import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Connection } from "../../src/index.js";
import { NUMBERS, type Workload } from "./workloads.js";

export const MODES = ["batch", "streaming"] as const;
export type Mode = (typeof MODES)[number];

export interface Outcome {
  /** Both are sorted. */
  readonly rows: readonly string[];
  readonly answer: readonly string[];
  /** Of every thread, from the SQL's text to its last row. */
  readonly processorMs: number;
}

/** Leaves the connection without tables, so that its warm threads can serve the next run. */
export async function runWorkload(db: Connection, workload: Workload, size: number, mode: Mode): Promise<Outcome> {
  const folder = mkdtempSync(join(tmpdir(), "weir-growth-"));
  try {
    const { setup = "", sql, answer } = workload.make(size, join(folder, "data"));
    await db.execute(`RESET; ${NUMBERS} ${setup}; SET 'execution.runtime-mode' = '${mode}'`);
    const before = process.cpuUsage();
    const rows = await db.rows(sql);
    const { user, system } = process.cpuUsage(before);
    return {
      rows: rows.map((row) => (Object.values(row) as string[]).join()).sort(),
      answer: answer.toSorted(),
      processorMs: (user + system) / 1000,
    };
  } finally {
    for (const row of await db.rows("SHOW TABLES")) await db.execute(`DROP TABLE ${row["table name"] as string}`);
    rmSync(folder, { recursive: true, force: true });
  }
}
