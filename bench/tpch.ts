import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { type Command, Option } from "commander";
import { missingTool } from "../scripts/flink/install.js";
import { LocalFlink } from "../scripts/flink/local-flink.js";
import { addSetting, parseCount, parseQueryNumbers, parseScale } from "../src/cli/flags.js";
import type { Settings } from "../src/options/option.js";
import { QUERY_NUMBERS, tpchQuery } from "../tpch/queries.js";
import type { Storage } from "./engine.js";
import type { Assignment, Time } from "./engine-process.js";
import { printHeading, printPair } from "./figures.js";
import { compare, meanMs, measure, type Run, tablesAs } from "./tpch-runs.js";

interface Flags {
  readonly sf: number;
  readonly queries?: readonly number[];
  readonly warmUps: number;
  readonly runs: number;
  readonly define?: Settings;
}

type Workload = Omit<Assignment, "engine">;

export function addTpch(program: Command): void {
  const add = (name: string, description: string, defaults: Flags): Command =>
    program
      .command(name)
      .description(description)
      .option("--sf <factor>", "the scale factor", parseScale, defaults.sf)
      .option("--queries <numbers>", "such as 1,3, or all", parseQueryNumbers, defaults.queries)
      .option("--warm-ups <count>", "the rounds of all queries that are not timed", parseCount, defaults.warmUps)
      .option("--runs <count>", "the timed rounds", parseCount, defaults.runs)
      .option("-D, --define <key=value>", "set one of Weir's options; may be repeated", addSetting);

  add("tpch", "TPC-H in memory, beside DuckDB", { sf: 1, warmUps: 10, runs: 9 }).action(async (flags: Flags) => {
    await besideDuckDb("in memory", flags, workloadOf(flags, "memory", await tablesAs("parquet", flags.sf)));
  });
  add("tpch-scrambled", "the same with shuffled rows and sparse keys", { sf: 1, warmUps: 10, runs: 9 }).action(
    async (flags: Flags) => {
      const workload = workloadOf(flags, "memory", await tablesAs("scrambled-parquet", flags.sf));
      await besideDuckDb("in memory, with shuffled rows and sparse keys", flags, workload);
    },
  );
  add("tpch-parquet", "TPC-H from Parquet that DuckDB wrote", { sf: 1, warmUps: 3, runs: 3 }).action(
    async (flags: Flags) => {
      const workload = workloadOf(flags, "parquet", await tablesAs("duckdb-parquet", flags.sf));
      await besideDuckDb("from DuckDB's Parquet", flags, workload);
    },
  );
  add("tpch-tbl", "query 3 from .tbl files, beside DuckDB and Flink", { sf: 1, warmUps: 2, runs: 3 })
    .option("--no-flink", "leave Flink out")
    .action(fromTbl);
  add("tpch-scale", "TPC-H from Parquet, beside a tenth of the data", { sf: 10, warmUps: 1, runs: 1 }).action(
    atTwoScales,
  );
  add("tpch-cores", "TPC-H on one core and on two", { sf: 1, warmUps: 10, runs: 15 })
    .addOption(
      new Option("--from <where>", "where the tables are").choices(["memory", "parquet", "tbl"]).default("memory"),
    )
    .action(onTwoCores);
}

async function fromTbl({ flink: withFlink, queries = [3], ...flags }: Flags & { flink: boolean }): Promise<void> {
  const missing = withFlink ? missingTool() : undefined;
  if (missing !== undefined) throw new Error(`Measuring Flink needs ${missing}. Pass --no-flink to leave it out.`);
  const workload = workloadOf({ ...flags, queries }, "tbl", await tablesAs("tbl", flags.sf));
  const [weir] = await besideDuckDb("from .tbl", flags, workload);
  if (!withFlink) return;

  const slots = availableParallelism();
  const flink = await LocalFlink.start({ slots, heapMb: 4096, jvmFlags: ["-XX:+UseParallelGC"] });
  try {
    const options = {
      "execution.runtime-mode": "batch",
      "parallelism.default": String(slots),
      "pipeline.object-reuse": "true",
    };
    const [run] = await measure({ ...workload, engine: "Flink", target: flink.target, options, warmUps: 1 });
    compare(`TPC-H at scale factor ${flags.sf} from .tbl`, run, weir);
  } finally {
    await flink.stop();
  }
}

async function atTwoScales(flags: Flags): Promise<void> {
  // A round of the small size is too short to warm an engine up.
  const tenth = { ...flags, sf: flags.sf / 10, warmUps: 3 * flags.warmUps, runs: 3 * flags.runs };
  const runs: Run[][] = [];
  for (const each of [tenth, flags]) {
    runs.push(
      await besideDuckDb("from Parquet", each, workloadOf(each, "parquet", await tablesAs("parquet", each.sf))),
    );
  }
  printMeans("Ten times the data", `SF ${flags.sf}`, runs[1], `SF ${tenth.sf}`, runs[0]);
}

async function onTwoCores({ from, ...flags }: Flags & { from: Storage }): Promise<void> {
  const cpus = allowedCpus();
  if (cpus.length < 2) throw new Error("This benchmark needs Linux and two cores.");
  const workload = workloadOf(flags, from, await tablesAs(from === "tbl" ? "tbl" : "parquet", flags.sf));
  const runs = await measure(...[1, 2].flatMap((cores) => forBoth({ ...workload, cpus: cpus.slice(0, cores) })));
  const [one, two] = [runs.slice(0, 2), runs.slice(2)];
  compare(`TPC-H at scale factor ${flags.sf} from ${from} on one core`, one[0], one[1]);
  compare(`TPC-H at scale factor ${flags.sf} from ${from} on two cores`, two[0], two[1]);
  printMeans("The second core", "One core", one, "Two cores", two);
  // On a shared machine, the best round is the one that others disturbed least.
  printMeans("The same, by each query's best round", "One core", one, "Two cores", two, "bestMs");
}

function workloadOf({ sf, queries, warmUps, runs, define }: Flags, from: Storage, directory: string): Workload {
  const texts = (queries ?? QUERY_NUMBERS).map((number) => ({ number, sql: tpchQuery(number, sf) }));
  return { directory, from, options: define ?? {}, queries: texts, warmUps, runs };
}

async function besideDuckDb(how: string, { sf }: Pick<Flags, "sf">, workload: Workload): Promise<Run[]> {
  const [weir, duckdb] = await measure(...forBoth(workload));
  compare(`TPC-H at scale factor ${sf} ${how}`, weir, duckdb);
  return [weir, duckdb];
}

function forBoth(workload: Workload): Assignment[] {
  return (["Weir", "DuckDB"] as const).map((engine) => ({ ...workload, engine }));
}

function printMeans(
  title: string,
  firstName: string,
  first: Run[],
  secondName: string,
  second: Run[],
  time?: Time,
): void {
  printHeading(`${title}: geometric means`, firstName, secondName);
  first.forEach((run, index) => printPair(run.assignment.engine, meanMs(run, time), meanMs(second[index], time), "ms"));
}

function allowedCpus(): number[] {
  if (process.platform !== "linux") return [];
  const ranges = /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync("/proc/self/status", "utf8"))![1].split(",");
  return ranges.flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}
