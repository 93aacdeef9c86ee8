// Measures one engine. It has a process to itself, so that its memory and threads are not mixed with another's.
import { messageOf } from "../src/common/errors.js";
import type { Answer } from "./answers.js";
import type { EngineSetup } from "./engine.js";
import { median } from "./figures.js";
import { peakBytes } from "./peak-memory.js";

export interface Assignment extends EngineSetup {
  readonly engine: "Weir" | "DuckDB" | "Flink";
  readonly queries: readonly { readonly number: number; readonly sql: string }[];
  /** Rounds of all the queries. The first that warms up gives the answers. */
  readonly warmUps: number;
  readonly runs: number;
}

export type Measurement =
  { readonly firstMs: number; readonly medianMs: number; readonly answer: Answer } | { readonly error: string };

export interface Measurements {
  readonly loadMs: number;
  /** In the order of the queries. */
  readonly queries: readonly Measurement[];
  readonly peakBytes: number;
}

interface Trial {
  readonly sql: string;
  readonly times: number[];
  answer?: Answer;
  error?: string;
}

async function measureAll(assignment: Assignment): Promise<Measurements> {
  const { warmUps, runs } = assignment;
  const { openEngine } = await (assignment.engine === "DuckDB"
    ? import("./duckdb-engine.js")
    : import("./weir-engine.js"));
  const openedMs = performance.now();
  const engine = await openEngine(assignment);
  const loadMs = performance.now() - openedMs;
  const trials = assignment.queries.map(({ sql }): Trial => ({ sql, times: [] }));
  process.stderr.write(`${assignment.engine} `);
  for (let round = 0; round < warmUps + runs; round++) {
    for (const trial of trials.filter(({ error }) => error === undefined)) {
      const startMs = performance.now();
      try {
        if (round === 0) trial.answer = await engine.answer(trial.sql);
        else await engine.run(trial.sql);
      } catch (error) {
        trial.error = messageOf(error);
      }
      trial.times.push(performance.now() - startMs);
    }
    process.stderr.write(".");
  }
  process.stderr.write("\n");
  await engine.close();
  const queries = trials.map(({ times, answer, error }): Measurement =>
    error === undefined ? { firstMs: times[0], medianMs: median(times.slice(warmUps)), answer: answer! } : { error },
  );
  return { loadMs, queries, peakBytes: await peakBytes() };
}

const measurements = await measureAll(JSON.parse(process.argv[2]) as Assignment);
process.send!(measurements, () => process.disconnect());
