import { type ChildProcess, execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { filledOnce } from "../scripts/services.js";
import { cachedTables } from "../tpch/cache.js";
import { differenceBetween } from "./answers.js";
import type { Assignment, Measurement, Measurements, Step, Time } from "./engine-process.js";
import { geometricMean, printHeading, printPair } from "./figures.js";

export interface Run extends Measurements {
  readonly assignment: Assignment;
}

type Form = "parquet" | "duckdb-parquet" | "scrambled-parquet" | "tbl";

export const entry = (name: string): string => createRequire(import.meta.url).resolve(`#entry/${name}`);

/** The folder of the TPC-H tables in one form. They are made on first use. */
export async function tablesAs(form: Form, scaleFactor: number): Promise<string> {
  const generate = (format: string, target: string): Promise<void> => {
    const command = [entry("cli"), "tpch", "generate", "--sf", String(scaleFactor), "--to", format, "--out", target];
    execFileSync(process.execPath, command, { stdio: "inherit" });
    return Promise.resolve();
  };
  const parquet = await cachedTables(scaleFactor, (target) => generate("parquet", target));
  if (form === "parquet") return parquet;
  if (form === "tbl") return filledOnce(`${parquet}-tbl`, (target) => generate("tbl", target));
  const { rewriteTables } = await import("./duckdb-engine.js");
  const scramble = form === "scrambled-parquet";
  const folder = `${parquet}-${scramble ? "scrambled" : "duckdb"}`;
  return filledOnce(folder, (target) => rewriteTables(parquet, target, scramble));
}

/**
 * Runs each engine in a new process, and all for the first one's number of rounds. They take turns round by round, so
 * that a machine whose speed drifts slows them alike.
 */
export async function measure(...assignments: readonly Assignment[]): Promise<Run[]> {
  const engines = assignments.map(startEngine);
  const inTurn = async (step: Step): Promise<unknown[]> => {
    const answers: unknown[] = [];
    for (const engine of engines) answers.push(await engine.take(step));
    return answers;
  };
  try {
    process.stderr.write(`${[...new Set(assignments.map(({ engine }) => engine))].join(", ")} `);
    await inTurn("load");
    for (let round = 0; round < assignments[0].warmUps + assignments[0].runs; round++) {
      await inTurn("round");
      process.stderr.write(".");
    }
    process.stderr.write("\n");
    const measurements = (await inTurn("finish")) as Measurements[];
    return assignments.map((assignment, index) => ({ ...measurements[index], assignment }));
  } finally {
    for (const { child } of engines) child.kill();
  }
}

function startEngine(assignment: Assignment): { child: ChildProcess; take(step: Step): Promise<unknown> } {
  const { cpus } = assignment;
  const child = fork(entry("bench/engine-process"), [JSON.stringify(assignment)], {
    serialization: "advanced",
    ...(cpus && { execPath: "taskset", execArgv: ["--cpu-list", cpus.join(), process.execPath] }),
  });
  const closed = once(child, "close") as Promise<[number | null, string | null]>;
  const failure = async (): Promise<never> => {
    const [code, signal] = await closed;
    throw new Error(`The process of ${assignment.engine} ended with ${signal ?? code}.`);
  };
  const take = (step: Step): Promise<unknown> => {
    child.send(step, () => undefined);
    return Promise.race([new Promise((resolve) => child.once("message", resolve)), failure()]);
  };
  return { child, take };
}

/** NaN if a query failed. */
export function meanMs({ queries }: Run, which: Time = "medianMs"): number {
  return geometricMean(queries.map((query) => timeOf(query, which)));
}

/** Prints the times of two runs, and makes this process fail unless their answers are the same. */
export function compare(title: string, ours: Run, theirs: Run): void {
  const { engine, queries, warmUps, runs, from } = ours.assignment;
  printHeading(`${title}: median of ${runs} rounds after ${warmUps}`, engine, theirs.assignment.engine);
  queries.forEach(({ number, sql }, index) => {
    const [a, b] = [ours.queries[index], theirs.queries[index]];
    const fault = faultIn(a, b, sql);
    if (fault !== undefined) process.exitCode = 1;
    printPair(`Q${number}`, timeOf(a, "medianMs"), timeOf(b, "medianMs"), "ms", fault ?? "same");
  });
  console.log();
  printPair("Geometric mean", meanMs(ours), meanMs(theirs), "ms");
  printPair("First round", meanMs(ours, "firstMs"), meanMs(theirs, "firstMs"), "ms");
  if (from === "memory") printPair("Loading", ours.loadMs, theirs.loadMs, "ms");
  // Flink's memory is in other processes.
  if (engine !== "Flink") printPair("Peak memory", ours.peakBytes / 2 ** 20, theirs.peakBytes / 2 ** 20, "MB");
}

function timeOf(measurement: Measurement, which: Time): number {
  return "error" in measurement ? NaN : measurement[which];
}

function faultIn(ours: Measurement, theirs: Measurement, sql: string): string | undefined {
  if ("error" in ours) return `The first FAILED: ${ours.error}`;
  if ("error" in theirs) return `The second FAILED: ${theirs.error}`;
  const difference = differenceBetween(ours.answer, theirs.answer, sql);
  return difference && `DIFFERENT: ${difference}`;
}
