import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { parseCount } from "../../src/cli/flags.js";
import { median } from "../figures.js";
import { runOnWeir, withCheckpoints } from "./engines.js";

const KEYS = 1_000_000;
const WATCH_MS = 100;

interface Flags {
  readonly events: number;
  readonly runs: number;
}

export function addCheckpoints(program: Command): void {
  program
    .command("checkpoints")
    .description("measure what a checkpoint every second costs a count over a million keys")
    .option("--events <count>", "after the million that make the keys", parseCount, 12_000_000)
    .option("--runs <count>", "the pairs of runs, of which the median counts", parseCount, 3)
    .action(async (flags: Flags) => {
      for (const active of [KEYS, KEYS / 100]) await compare(active, flags);
    });
}

async function compare(active: number, { events, runs }: Flags): Promise<void> {
  const rounds = Math.ceil(events / active);
  const eventsPerSecond = async (checkpoints: string): Promise<number> => {
    const { seconds, printed } = await runOnWeir(checkpoints + job(active, rounds));
    if (!printed.trimEnd().endsWith(`[${active}]`)) throw new Error(`The answer is wrong: ${printed.slice(-100)}`);
    return (KEYS + rounds * active) / seconds;
  };
  const [plain, shares, written]: number[][] = [[], [], []];
  for (let run = 0; run < runs; run++) {
    plain.push(await eventsPerSecond(""));
    await withCheckpoints("1 s", async (checkpoints, folder) => {
      const stopWatching = watchSizes(join(folder, "shown", "shared"));
      shares.push((await eventsPerSecond(checkpoints).finally(() => written.push(...stopWatching()))) / plain[run]);
    });
  }
  console.log(
    `${active} of ${KEYS} keys change: ${Math.round(median(plain))} events a second without checkpoints, and ` +
      `${Math.round(100 * median(shares))}% of that with them. The median one wrote ${(median(written) / 1e6).toFixed(2)} MB.`,
  );
}

/** Each key gets a row, and then each active one a row in each round, in an order that differs from round to round. */
function job(active: number, rounds: number): string {
  const key = `CASE WHEN id < ${KEYS} THEN id ELSE MOD(MOD(id, ${active}) * (id / ${active} * 1230 + 1), ${active}) END`;
  return `
    SET 'execution.runtime-mode' = 'streaming';
    CREATE TABLE ids (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
      'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '${KEYS + rounds * active - 1}');
    CREATE TABLE shown (complete BIGINT) WITH ('connector' = 'print');
    INSERT INTO shown SELECT COUNT(*)
    FROM (SELECT k FROM (SELECT ${key} AS k FROM ids) GROUP BY k HAVING COUNT(*) = ${rounds + 1});`;
}

/** The function that ends the watch gives the bytes of state that each checkpoint wrote. */
function watchSizes(folder: string): () => number[] {
  const sizes = new Map<string, number>();
  const timer = setInterval(() => {
    try {
      for (const name of readdirSync(folder)) sizes.set(name, statSync(join(folder, name)).size);
    } catch {
      // The folder is yet to be made, or a file has just gone.
    }
  }, WATCH_MS);
  return () => {
    clearInterval(timer);
    const byCheckpoint = new Map<number, number>();
    for (const [name, size] of sizes) byCheckpoint.set(parseInt(name), size + (byCheckpoint.get(parseInt(name)) ?? 0));
    return [...byCheckpoint.values()];
  };
}
