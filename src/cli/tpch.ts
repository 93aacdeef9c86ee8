import { cachedTables } from "../../tpch/cache.js";
import { generateTables, type GenerationOptions } from "../../tpch/generate.js";
import type { FileFormat } from "../../tpch/generator/file-formats.js";
import { tpchQuery } from "../../tpch/queries.js";
import { fileTableDefinitions, TABLE_NAMES } from "../../tpch/schema.js";
import type { Flags } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";
import { Progress } from "./progress.js";
import { type Runner, withRunner } from "./runner.js";
import { elapsedSince, printNote } from "./terminal.js";

export interface TpchFlags extends Flags {
  readonly sf: number;
}

export interface GenerateFlags extends TpchFlags {
  readonly to: FileFormat;
  readonly out: string;
}

const DEFAULT_QUERY = 3;

export async function runQueries(chosen: readonly number[], flags: TpchFlags): Promise<void> {
  const numbers = chosen.length === 0 ? [DEFAULT_QUERY] : chosen;
  await untilInterrupted((signal) =>
    withRunner(flags, async (runner) => {
      const directory = await dataFor(flags.sf, signal);
      printNote(`Reading TPC-H data from ${directory}`);
      await runner.run({ text: temporaryTables(directory) }, { signal });
      for (const number of numbers) {
        printNote(`\nTPC-H query ${number} at scale factor ${flags.sf}`);
        const script = { name: `query ${number}`, text: tpchQuery(number, flags.sf) };
        await runner.run(script, { signal, timed: true, narrated: true });
      }
    }),
  );
}

/** The shell's `.tpch`. */
export async function registerTables(scaleFactor: number, runner: Runner, signal: AbortSignal): Promise<void> {
  await runner.run({ text: temporaryTables(await dataFor(scaleFactor, signal)) }, { signal });
  printNote(`TPC-H at scale factor ${scaleFactor}: ${TABLE_NAMES.join(", ")}`);
}

function dataFor(scaleFactor: number, signal: AbortSignal): Promise<string> {
  return cachedTables(scaleFactor, (directory) => {
    printNote(`Generating TPC-H data at scale factor ${scaleFactor}. It is kept for later runs.`);
    return generateShowingProgress({ scaleFactor, format: "parquet", directory, signal });
  });
}

/** Being temporary, they neither replace the user's tables nor enter a stored catalog. */
function temporaryTables(directory: string): string {
  const drops = TABLE_NAMES.map((table) => `DROP TEMPORARY TABLE IF EXISTS ${table};\n`);
  return drops.join("") + fileTableDefinitions(directory).replace(/^CREATE TABLE/gm, "CREATE TEMPORARY TABLE");
}

export async function generate({ sf, to, out }: GenerateFlags): Promise<void> {
  printNote(`Generating TPC-H data at scale factor ${sf} in ${out}`);
  await untilInterrupted((signal) => generateShowingProgress({ scaleFactor: sf, format: to, directory: out, signal }));
}

async function generateShowingProgress(options: GenerationOptions): Promise<void> {
  const startMs = performance.now();
  const progress = new Progress(true);
  try {
    await generateTables({ ...options, onProgress: (share, table) => progress.update(share, table) });
  } finally {
    progress.stop();
  }
  printNote(`Generated in ${elapsedSince(startMs)}`);
}
