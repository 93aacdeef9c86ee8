import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { FLINK_VERSION } from "../../scripts/flink/install.js";
import { addSetting, parseCount } from "../../src/cli/flags.js";
import type { Settings } from "../../src/options/option.js";
import { measureFlink, measureWeir, startFlink } from "./engines.js";
import { countOf } from "./events.js";
import { type NexmarkQuery, QUERIES } from "./queries.js";
import { HEADER, type Line, formatLine, summaryOf } from "./report.js";
import { columnsOf, type Workload } from "./run-query.js";
import { nexmarkFiles } from "./tables.js";

interface NexmarkFlags {
  readonly queries?: readonly NexmarkQuery[];
  readonly events: number;
  readonly seed: number;
  readonly parallelism: number;
  readonly weirOnly?: boolean;
  readonly define?: Settings;
}

export function addNexmark(program: Command): void {
  program
    .command("nexmark")
    .description("measure Weir and Flink on the Nexmark queries, and compare their answers")
    .option("--queries <names>", "such as q0,q5 (default: all)", parseQueries)
    .option("--events <count>", "the events in all three tables", parseCount, 2_000_000)
    .option("--seed <number>", "gives other events", parseCount, 1)
    .option("--parallelism <count>", "for both engines", parseCount, availableParallelism())
    .option("--weir-only", "do not start Flink, and check against the answers that it gave before")
    .option("-D, --define <key=value>", "set one of Weir's options; may be repeated", addSetting)
    .action(benchmarkNexmark);
}

function parseQueries(names: string): NexmarkQuery[] {
  return names.split(",").map((name) => {
    const query = QUERIES.find((each) => each.name === name.replace(/^q?/i, "q"));
    if (query !== undefined) return query;
    throw new InvalidArgumentError(`The queries are ${QUERIES.map((each) => each.name).join(", ")}.`);
  });
}

async function benchmarkNexmark(flags: NexmarkFlags): Promise<void> {
  const { queries = QUERIES, events, seed, parallelism, weirOnly, define } = flags;
  const folder = await nexmarkFiles(events, seed);
  console.log(
    `Nexmark, ${events} events in ${folder}, parallelism ${parallelism}, Flink ${FLINK_VERSION}\n\n${HEADER}`,
  );
  const options = { "parallelism.default": `${parallelism}` };
  const flink = weirOnly ? undefined : await startFlink(parallelism);
  const lines: Line[] = [];
  try {
    for (const query of queries) {
      const workload: Workload = { folder, events, query, columns: await columnsOf(folder, query), options };
      const weir = await measureWeir({ ...workload, options: { ...options, ...define } });
      const peer = flink && (await measureFlink(flink, workload));
      const kept = join(folder, `flink-${query.name}-${createHash("sha1").update(query.sql).digest("hex")}.txt`);
      if (peer !== undefined) writeFileSync(kept, peer.digest);
      const expected = existsSync(kept) ? readFileSync(kept, "utf8") : undefined;
      const eventsRead = query.reads.reduce((sum, table) => sum + countOf(table, events), 0);
      lines.push({ query, eventsRead, weir, flink: peer, expected });
      console.log(formatLine(lines[lines.length - 1]));
    }
  } finally {
    await flink?.stop();
  }
  console.log(`\n${summaryOf(lines)}`);
  if (lines.some(({ weir, expected = weir.digest }) => expected !== weir.digest)) process.exitCode = 1;
}
