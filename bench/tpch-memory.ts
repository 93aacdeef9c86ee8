import type { Command } from "commander";
import { parseQueryNumbers, parseScale } from "../src/cli/flags.js";
import { changesOf } from "../src/client/changelog.js";
import { Session } from "../src/client/session.js";
import { toRowValue } from "../src/data/to-row-value.js";
import { managedMemory } from "../src/options/memory-options.js";
import type { JobReport } from "../src/runtime/cluster/report.js";
import { QUERY_NUMBERS, tpchQuery } from "../tpch/queries.js";
import { fileTableDefinitions } from "../tpch/schema.js";
import { type Answer, type Cell, differenceBetween } from "./answers.js";
import { peakBytes } from "./peak-memory.js";
import { measure, tablesAs } from "./tpch-runs.js";

interface Flags {
  readonly sf: number;
  readonly queries?: readonly number[];
  readonly budget: string;
}

const MAX_PEAK_BYTES = 2e9;

export function addTpchMemory(program: Command): void {
  program
    .command("tpch-memory")
    .description("TPC-H from Parquet under a memory budget: what spills, and the process's peak memory")
    .option("--sf <factor>", "the scale factor", parseScale, 10)
    .option("--queries <numbers>", "such as 1,3, or all", parseQueryNumbers)
    .option("--budget <size>", managedMemory.key, "256 mb")
    .action(underBudget);
}

/** Weir runs in this process, to see its jobs' reports. DuckDB checks the answers afterwards, in another. */
async function underBudget({ sf, queries: numbers = QUERY_NUMBERS, budget }: Flags): Promise<void> {
  const directory = await tablesAs("parquet", sf);
  const queries = numbers.map((number) => ({ number, sql: tpchQuery(number, sf) }));
  const session = new Session({ settings: { [managedMemory.key]: budget } });
  for (const statement of session.prepare({ text: fileTableDefinitions(directory) })) await statement.execute({});
  console.log(`TPC-H at scale factor ${sf} from Parquet, with a budget of ${budget}\n`);
  console.log(line("", "Time", "Spilled", "Peak so far"));
  const answers: Answer[] = [];
  for (const { number, sql } of queries) {
    const { answer, report } = await answerOf(session, sql);
    answers.push(answer);
    const spilled = report.attemptDetails.reduce((total, { spilledBytes = 0 }) => total + spilledBytes, 0);
    const time = `${(report.durationMs / 1000).toFixed(1)} s`;
    console.log(line(`Q${number}`, time, megabytes(spilled), megabytes(await peakBytes())));
  }
  await session.close();
  const peak = await peakBytes();

  const judge = { engine: "DuckDB", directory, from: "parquet", options: {}, queries, warmUps: 0, runs: 1 } as const;
  const faults = (await measure(judge))[0].queries.flatMap((theirs, at) => {
    const fault = "error" in theirs ? theirs.error : differenceBetween(answers[at], theirs.answer, queries[at].sql);
    return fault === undefined ? [] : [`Q${queries[at].number} is DIFFERENT: ${fault}`];
  });
  if (peak > MAX_PEAK_BYTES) faults.push("The process took more than 2 GB.");
  console.log(`\nPeak memory ${megabytes(peak)}. ${faults.join("\n") || "Every answer is the same as DuckDB's."}`);
  if (faults.length > 0) process.exitCode = 1;
}

async function answerOf(session: Session, sql: string): Promise<{ answer: Answer; report: JobReport }> {
  let report: JobReport | undefined;
  const result = (await session.prepare({ text: sql })[0].execute({ observer: { onEnd: (it) => (report = it) } }))!;
  const rows: Cell[][] = [];
  for await (const batch of result.batches) {
    for (const { values } of changesOf(batch, result)) {
      const cells = values.map((value, at) => toRowValue(value, result.columns[at].type) as Cell | bigint);
      rows.push(cells.map((cell) => cell?.toString() ?? null));
    }
  }
  result.release();
  return { answer: { names: result.columns.map(({ name }) => name), rows }, report: report! };
}

function line(label: string, ...cells: string[]): string {
  return label.padEnd(4) + cells.map((cell) => cell.padStart(13)).join("");
}

function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MB`;
}
