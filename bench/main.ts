import { Command, Option } from "commander";
import { addSetting, parseCount, parseQueryNumbers, parseScale } from "../src/cli/flags.js";
import type { Settings } from "../src/options/option.js";
import { QUERY_NUMBERS } from "../tpch/queries.js";
import { addElasticity } from "./experiments/elasticity.js";
import { addSlotSharing } from "./experiments/slot-sharing.js";
import { addNexmark } from "./nexmark/nexmark.js";
import { benchmarkTpch } from "./tpch.js";

interface TpchFlags {
  readonly sf: number;
  readonly queries?: readonly number[];
  readonly runs: number;
  readonly from: "memory" | "parquet";
  readonly define?: Settings;
}

const program = new Command("npm run bench --");

program
  .command("tpch")
  .description("time Weir and DuckDB on the same TPC-H data, and compare their answers")
  .option("--sf <factor>", "the scale factor", parseScale, 1)
  .option("--queries <numbers>", "such as 1,3 (default: all)", parseQueryNumbers)
  .option("--runs <count>", "the timed runs of each query", parseCount, 5)
  .addOption(new Option("--from <storage>", "where the tables are").choices(["memory", "parquet"]).default("memory"))
  .option("-D, --define <key=value>", "set one of Weir's options; may be repeated", addSetting)
  .action(async ({ sf, queries = QUERY_NUMBERS, runs, from, define = {} }: TpchFlags) => {
    if (!(await benchmarkTpch({ scaleFactor: sf, numbers: queries, runs, from, options: define })))
      process.exitCode = 1;
  });

addNexmark(program);
addElasticity(program);
addSlotSharing(program);

await program.parseAsync();
