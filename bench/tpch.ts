import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism, cpus } from "node:os";
import { cachedTables } from "../tpch/cache.js";
import { tpchQuery } from "../tpch/queries.js";
import { differenceBetween } from "./answers.js";
import type { Assignment, Measurement, Measurements } from "./engine-process.js";

export interface TpchBenchmark extends Pick<Assignment, "from" | "runs" | "options"> {
  readonly scaleFactor: number;
  readonly numbers: readonly number[];
}

const entry = (name: string): string => createRequire(import.meta.url).resolve(`#entry/${name}`);

/** Prints the comparison, and returns whether every answer matched. */
export async function benchmarkTpch({ scaleFactor, numbers, ...setup }: TpchBenchmark): Promise<boolean> {
  const directory = await cachedTables(scaleFactor, (target) => {
    // Not in this process, because its children would count the generator's memory in their peaks.
    const command = [entry("cli"), "tpch", "generate", "--sf", String(scaleFactor), "--out", target];
    execFileSync(process.execPath, command, { stdio: "inherit" });
    return Promise.resolve();
  });
  const queries = numbers.map((number) => ({ number, sql: tpchQuery(number, scaleFactor) }));
  const weir = await measureInProcess({ ...setup, directory, queries, engine: "Weir" });
  const duckdb = await measureInProcess({ ...setup, directory, queries, engine: "DuckDB" });
  const comparisons = queries.map(({ sql }, index) => compare(weir.queries[index], duckdb.queries[index], sql));

  console.log(`TPC-H at scale factor ${scaleFactor} from ${setup.from}, median of ${setup.runs} after 2 warm-up runs`);
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}\n`);
  printLine("", "Weir", "DuckDB", "Ratio", "Answer");
  comparisons.forEach(({ weirMs, duckdbMs, fault }, index) =>
    printPair(`Q${numbers[index]}`, weirMs, duckdbMs, "ms", fault ?? "same"),
  );
  console.log();
  printPair(
    "Geometric mean",
    geometricMean(comparisons.map(({ weirMs }) => weirMs)),
    geometricMean(comparisons.map(({ duckdbMs }) => duckdbMs)),
    "ms",
  );
  if (setup.from === "memory") printPair("Loading", weir.loadMs, duckdb.loadMs, "ms");
  printPair("Peak memory", weir.peakBytes / 2 ** 20, duckdb.peakBytes / 2 ** 20, "MB");
  return comparisons.every(({ fault }) => fault === undefined);
}

async function measureInProcess(assignment: Assignment): Promise<Measurements> {
  const child = fork(entry("bench/engine-process"), [JSON.stringify(assignment)], { serialization: "advanced" });
  let measurements: Measurements | undefined;
  child.on("message", (message: Measurements) => (measurements = message));
  const [code, signal] = (await once(child, "close")) as [number | null, string | null];
  if (measurements === undefined) throw new Error(`The process of ${assignment.engine} ended with ${signal ?? code}.`);
  return measurements;
}

interface Comparison {
  /** NaN if the query failed. */
  readonly weirMs: number;
  readonly duckdbMs: number;
  readonly fault: string | undefined;
}

function compare(weir: Measurement, duckdb: Measurement, sql: string): Comparison {
  const [weirMs, duckdbMs] = [weir, duckdb].map((side) => ("error" in side ? NaN : side.medianMs));
  if ("error" in weir) return { weirMs, duckdbMs, fault: `Weir FAILED: ${weir.error}` };
  if ("error" in duckdb) return { weirMs, duckdbMs, fault: `DuckDB FAILED: ${duckdb.error}` };
  const difference = differenceBetween(weir.answer, duckdb.answer, sql);
  return { weirMs, duckdbMs, fault: difference && `DIFFERENT: ${difference}` };
}

function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((total, value) => total + Math.log(value), 0) / values.length);
}

function printPair(label: string, weir: number, duckdb: number, unit: "ms" | "MB", note = ""): void {
  const [ours, theirs] = [weir, duckdb].map((value) => `${value.toFixed(unit === "ms" ? 1 : 0)} ${unit}`);
  printLine(label, ours, theirs, (weir / duckdb).toFixed(2), note);
}

function printLine(label: string, weir: string, duckdb: string, ratio: string, note: string): void {
  console.log(`${label.padEnd(14)}${weir.padStart(12)}${duckdb.padStart(12)}${ratio.padStart(8)}  ${note}`.trimEnd());
}
