// Measures one engine. It has a process to itself, so that its memory and threads are not mixed with the other's.
import { messageOf } from "../src/common/errors.js";
import type { Answer } from "./answers.js";
import type { Engine, EngineSetup } from "./engine.js";

export interface Assignment extends EngineSetup {
  readonly engine: "Weir" | "DuckDB";
  readonly queries: readonly { readonly number: number; readonly sql: string }[];
  readonly runs: number;
}

export type Measurement = { readonly medianMs: number; readonly answer: Answer } | { readonly error: string };

export interface Measurements {
  readonly loadMs: number;
  /** In the order of the queries. */
  readonly queries: readonly Measurement[];
  readonly peakBytes: number;
}

async function measureAll(assignment: Assignment): Promise<Measurements> {
  const { openEngine } = await (assignment.engine === "Weir"
    ? import("./weir-engine.js")
    : import("./duckdb-engine.js"));
  const startMs = performance.now();
  const engine = await openEngine(assignment);
  const loadMs = performance.now() - startMs;
  const queries: Measurement[] = [];
  process.stderr.write(`${assignment.engine}:`);
  for (const { number, sql } of assignment.queries) {
    process.stderr.write(` Q${number}`);
    queries.push(await measure(engine, sql, assignment.runs).catch((error) => ({ error: messageOf(error) })));
  }
  process.stderr.write("\n");
  await engine.close();
  return { loadMs, queries, peakBytes: 1024 * process.resourceUsage().maxRSS };
}

/** Two runs warm up, of which the first gives the answer. */
async function measure(engine: Engine, sql: string, runs: number): Promise<Measurement> {
  const answer = await engine.answer(sql);
  await engine.run(sql);
  const times: number[] = [];
  while (times.length < runs) {
    const startMs = performance.now();
    await engine.run(sql);
    times.push(performance.now() - startMs);
  }
  times.sort((a, b) => a - b);
  return { medianMs: (times[(runs - 1) >> 1] + times[runs >> 1]) / 2, answer };
}

const measurements = await measureAll(JSON.parse(process.argv[2]) as Assignment);
process.send!(measurements, () => process.disconnect());
