import { expect } from "vitest";
import { WeirError } from "../../src/common/errors.js";
import type { Batch } from "../../src/data/batch.js";
import { checkBatch } from "../../src/data/check-batch.js";
import { readRows } from "../../src/data/read.js";
import { formatValue } from "../../src/data/text/format.js";
import * as sql from "../../src/data/types.js";
import { fieldsOf, typesOf } from "../connectors/support.js";
import { Random, runsOr, SEED } from "./mutate.js";

/** What the engine, WebAssembly and Node say when a decoder has missed a fault, even if the error is wrapped. */
const UNCLEAN =
  /Cannot read propert|is not (a function|iterable)|Cannot (mix|convert)|bounds|unreachable|array length|allocation|call stack|Internal error|undefined|out of range/;
const MAX_PRINTED_ROWS = 100;
/** The inputs are a few kilobytes each. */
const MAX_GROWTH_KB = 256 * 1024;

/**
 * Tries one damaged input for each run. It must be read, or refused with an error that matches `place`. `intact` reads
 * a valid input, which must come out the same after all the others, as it would not from a kernel left corrupt.
 */
export async function fuzz(
  target: { name: string; runs: number; place: RegExp; intact: () => unknown },
  attempt: (random: Random) => unknown,
) {
  const before = await target.intact();
  const counts = { read: 0, refused: 0 };
  const faults: string[] = [];
  for (let run = 0; run < runsOr(target.runs) && faults.length < 10; run++) {
    const peakKb = process.resourceUsage().maxRSS;
    const fault = (what) => faults.push(`WEIR_SEED=${SEED}, run ${run}: ${what}`);
    try {
      await attempt(new Random(run));
      counts.read++;
    } catch (error) {
      const isClean = error instanceof WeirError && target.place.test(error.message) && !UNCLEAN.test(error.message);
      if (!isClean) fault(error.stack.slice(0, 600));
      counts.refused++;
    }
    if (process.resourceUsage().maxRSS - peakKb > MAX_GROWTH_KB) fault("it took too much memory");
    if (run % 500 === 499) expect(await target.intact()).toEqual(before);
  }
  expect(faults).toEqual([]);
  expect(await target.intact()).toEqual(before);
  expect(Math.min(counts.read, counts.refused), "mutations reach both outcomes").toBeGreaterThan(0);
  if (process.env.WEIR_RUNS) console.log(`${target.name}: ${counts.read} read, ${counts.refused} refused`);
}

/** A batch that was accepted must be one that the engine can work on, and print. */
export function printed(batch: Batch, fields: readonly sql.Field[]): string[] {
  try {
    checkBatch(batch, fields);
  } catch (error) {
    throw new Error(`An unsound batch was accepted. ${error.message}`, { cause: error });
  }
  const rows = readRows({ ...batch, length: Math.min(batch.length, MAX_PRINTED_ROWS) }, typesOf(fields));
  return rows.map((row) => row.map((value, at) => formatValue(value, fields[at].type, "UTC")).join("|"));
}

export const FIELDS = fieldsOf({
  id: sql.BIGINT,
  flag: sql.BOOLEAN,
  name: sql.STRING,
  price: sql.decimal(30, 2),
  ratio: sql.DOUBLE,
  day: sql.DATE,
  at: sql.timestamp(3),
  tags: sql.arrayOf(sql.STRING),
  point: sql.rowOf(fieldsOf({ x: sql.INT, label: sql.STRING })),
  counts: sql.mapOf(sql.STRING, sql.INT),
});

export const ROWS = Array.from({ length: 9 }, (_, row) =>
  [
    row % 2 ? 2n ** 62n + BigInt(row) : -row - 1,
    row % 2 === 0,
    ["é", 'say "a, b"', "two\nlines", "x".repeat(40)][row % 4],
    row % 3 ? 1999 * row : 10n ** 25n,
    row / 8,
    19_000 + row,
    1_700_000_000_123 + row,
    ["a", null, "bc"].slice(row % 3),
    [row, row % 2 ? "p" : null],
    [["k", row]],
  ].map((value, column) => ((row + column) % 7 === 6 ? null : value)),
);
