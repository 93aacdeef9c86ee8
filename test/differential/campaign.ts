/** `npm run differential -- SEEDS`: see docs/differential-testing.md. */
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { casesOf } from "./cases.js";
import { Checker, type Verdict } from "./checker.js";
import { writeReproduction } from "./reproduction.js";
import { shrink } from "./shrink.js";
import { countsOf, type SeedResult, tallyOf } from "./tally.js";
import { VARIANTS } from "./variants.js";

const program = new Command("npm run differential --")
  .argument("<seeds>", "such as 1-1000, or 7,12")
  .option("--out <folder>", "for the log and the scripts of mismatches", "differential-results")
  .option("--resume", "skip the seeds that the log shows to have passed")
  .option("--query <index>", "run only this query of each seed, and log nothing")
  .option("--first <count>", "run only so many queries of each seed, and log nothing")
  .option("--variant <name>", `use this one, and log nothing: ${VARIANTS.map(({ name }) => name).join(", ")}`)
  .option("--shrink <tries>", "how many smaller cases to try for each mismatch", "300")
  .option("--commit <id>", "what the log says was tested", "unknown")
  .parse();
const options = program.opts();
const variant = VARIANTS.find(({ name }) => name === options.variant);
if (options.variant !== undefined && variant === undefined) program.error(`Unknown variant '${options.variant}'.`);
if (!/^\d+(-\d+)?(,\d+(-\d+)?)*$/.test(program.args[0])) program.error("Expected seeds such as 1-1000, or 7,12.");
const seeds = program.args[0].split(",").flatMap((range) => {
  const [first, last = first] = range.split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
});

mkdirSync(options.out, { recursive: true });
const logPath = join(options.out, "log.jsonl");
const isLogged = [options.query, options.first, variant].every((each) => each === undefined);
const lines = options.resume && existsSync(logPath) ? readFileSync(logPath, "utf8").split("\n").slice(0, -1) : [];
const results: SeedResult[] = lines.map((line) => JSON.parse(line)).filter(({ seed }) => seeds.includes(seed));
const latest = new Map(results.map((result) => [result.seed, result]));

const checker = new Checker();
for (const seed of seeds.filter((each) => latest.get(each)?.mismatches.length !== 0)) {
  const result = await runSeed(seed);
  results.push(result);
  if (isLogged) appendFileSync(logPath, `${JSON.stringify(result)}\n`);
}
await checker.close();
const tally = tallyOf(results);
console.log(JSON.stringify(tally, null, 2));
process.exitCode = tally.mismatches.length > 0 ? 1 : 0;

async function runSeed(seed: number): Promise<SeedResult> {
  const [start, before] = [process.cpuUsage(), { ...checker.weir.events }];
  const cases = casesOf(seed, { variant })
    .slice(0, Number(options.first ?? Infinity))
    .filter(({ index }) => options.query === undefined || index === Number(options.query));
  const verdicts: Verdict[] = [];
  for (const each of cases) verdicts.push(await checker.check(each));
  const { user, system } = process.cpuUsage(start);
  const events = Object.entries(checker.weir.events).map(([name, count]) => [name, count - before[name]]);
  const counts = { ...countsOf(verdicts), ...Object.fromEntries(events) };
  const failed = cases.map((each, at) => [each, verdicts[at]] as const).filter(([, { fault }]) => fault !== undefined);
  for (const [each, verdict] of failed) {
    const path = writeReproduction(...(await shrink(each, verdict, checker, Number(options.shrink))), options.out);
    console.error(`${path} (${each.variant.name}): ${verdict.fault!.split("\n")[0]}`);
  }
  return {
    seed,
    commit: options.commit,
    variant: cases[0].variant.name,
    hasLargeTables: cases[0].tables[0].inserts === undefined,
    cpuMs: Math.round((user + system) / 1000),
    mismatches: failed.map(([{ index }]) => index),
    counts,
  };
}
