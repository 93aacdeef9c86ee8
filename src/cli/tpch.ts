import { cachedTables } from "../../tpch/cache.js";
import { generateTables, type GenerationOptions } from "../../tpch/generate.js";
import type { FileFormat } from "../../tpch/generator/file-formats.js";
import { tpchQuery } from "../../tpch/queries.js";
import { fileTableDefinitions } from "../../tpch/schema.js";
import type { Flags } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";
import { Progress } from "./progress.js";
import { withRunner } from "./runner.js";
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
      const directory = await cachedTables(flags.sf, (target) => {
        printNote(`Generating TPC-H data at scale factor ${flags.sf}. It is kept for later runs.`);
        return generateShowingProgress({ scaleFactor: flags.sf, format: "parquet", directory: target, signal });
      });
      printNote(`Reading TPC-H data from ${directory}`);
      await runner.run({ text: fileTableDefinitions(directory) }, { signal });
      for (const number of numbers) {
        printNote(`\nTPC-H query ${number} at scale factor ${flags.sf}`);
        const script = { name: `query ${number}`, text: tpchQuery(number, flags.sf) };
        await runner.run(script, { signal, timed: true, narrated: true });
      }
    }),
  );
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
