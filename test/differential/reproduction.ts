import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Case } from "./cases.js";
import type { Verdict } from "./checker.js";
import { toDuckDb } from "./dialect.js";
import { toWeir } from "./generate/term.js";
import { tablesRead } from "./shrink.js";
import { settingsOf, setupOf, writeFiles } from "./weir.js";

/** A script for `weir run` that shows the fault. */
export function scriptOf(given: Case, { fault, judge, remark }: Verdict): string {
  const { seed, index, variant, query } = given;
  const notes = [
    `Seed ${seed}, query ${index}, variant ${variant.name}, ${variant.slots} slot(s)`,
    ...(variant.inflatesStatistics
      ? ["The tables had false statistics, which only a replay of the seed gives them."]
      : []),
    judge === "duckdb" ? `Judged by DuckDB: ${toDuckDb(query.term)}` : `Judged by Weir. ${remark}`,
    fault ?? "",
  ];
  const statements = [
    ...tablesRead(given).flatMap((table) => setupOf(table, variant)),
    ...settingsOf(variant),
    toWeir(query.term),
  ];
  return `${notes.join("\n").replaceAll(/^/gm, "-- ")}\n${statements.join(";\n")};\n`;
}

/** Writes the script, and beside it the files that it reads. Gives its path. */
export function writeReproduction(given: Case, verdict: Verdict, directory: string): string {
  const folder = join(directory, `${given.seed}-${given.index}`);
  mkdirSync(folder, { recursive: true });
  if (given.variant.format)
    for (const table of tablesRead(given)) writeFiles(table, given.variant.format, given.seed, folder);
  writeFileSync(join(folder, "script.sql"), scriptOf(given, verdict));
  return join(folder, "script.sql");
}
