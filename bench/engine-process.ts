// Measures one engine. It has a process to itself, so that its memory and threads are not mixed with another's.
import { messageOf } from "../src/common/errors.js";
import type { Answer } from "./answers.js";
import type { Engine, EngineSetup } from "./engine.js";
import { median } from "./figures.js";
import { peakBytes } from "./peak-memory.js";

export interface Assignment extends EngineSetup {
  readonly engine: "Weir" | "DuckDB" | "Flink";
  readonly queries: readonly { readonly number: number; readonly sql: string }[];
  /** Rounds of all the queries. The first that warms up gives the answers. */
  readonly warmUps: number;
  readonly runs: number;
  /** Linux's `taskset` keeps the process to these. */
  readonly cpus?: readonly number[];
}

/** Of a query's first round, and of the timed ones. */
export type Time = "firstMs" | "medianMs" | "bestMs";

export type Measurement = (Readonly<Record<Time, number>> & { readonly answer: Answer }) | { readonly error: string };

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

/** Each is answered once it is done, and the last with the `Measurements`. */
export type Step = "load" | "round" | "finish";

const assignment = JSON.parse(process.argv[2]) as Assignment;
const trials = assignment.queries.map(({ sql }): Trial => ({ sql, times: [] }));
let engine: Engine;
let loadMs: number;

async function load(): Promise<void> {
  const { openEngine } = await (assignment.engine === "DuckDB"
    ? import("./duckdb-engine.js")
    : import("./weir-engine.js"));
  const startMs = performance.now();
  engine = await openEngine(assignment);
  loadMs = performance.now() - startMs;
}

async function round(): Promise<void> {
  for (const trial of trials.filter(({ error }) => error === undefined)) {
    const startMs = performance.now();
    try {
      if (trial.answer === undefined) trial.answer = await engine.answer(trial.sql);
      else await engine.run(trial.sql);
    } catch (error) {
      trial.error = messageOf(error);
    }
    trial.times.push(performance.now() - startMs);
  }
}

async function finish(): Promise<Measurements> {
  await engine.close();
  const queries = trials.map(({ times, answer, error }): Measurement => {
    if (error !== undefined) return { error };
    const timed = times.slice(assignment.warmUps);
    return { firstMs: times[0], medianMs: median(timed), bestMs: Math.min(...timed), answer: answer! };
  });
  return { loadMs, queries, peakBytes: await peakBytes() };
}

async function take(step: Step): Promise<void> {
  const result = await { load, round, finish }[step]();
  process.send!(result ?? "done", () => step === "finish" && process.disconnect());
}

process.on("message", (step: Step) => void take(step));
