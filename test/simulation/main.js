import { Command, InvalidArgumentError, Option } from "commander";
import { loadSimulation } from "./bundle.js";
import { PLANTED_BUGS } from "./planted-bugs.js";

function wholeNumber(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

const { seed, runs, trace, plant, keepGoing, json } = new Command("npm run simulate --")
  .option("--seed <number>", "the first seed", wholeNumber, 1)
  .option("--runs <count>", "how many seeds", wholeNumber, 1)
  .option("--trace", "print all that happens")
  .option("--keep-going", "do not stop at the first violation")
  .option("--json", "print the summary as JSON")
  .addOption(new Option("--plant <bug>", "put a bug into the production code").choices(Object.keys(PLANTED_BUGS)))
  .parse()
  .opts();

const { simulate, FAULTS } = await loadSimulation(PLANTED_BUGS[plant]);
// Most errors are the simulated faults, and their stacks would be a large part of the work.
if (!trace) Error.stackTraceLimit = 0;

const summary = { seeds: 0, steps: 0, virtualMs: 0, violations: [], faults: {}, events: {} };
for (const fault of FAULTS) summary.faults[fault] = 0;
// A long campaign that is interrupted still says what it has covered.
let isInterrupted = false;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (isInterrupted = true));
while (!isInterrupted && summary.seeds < runs && (keepGoing || summary.violations.length === 0)) {
  const current = seed + summary.seeds++;
  const world = await simulate(current, trace);
  if (trace) console.log([`Seed ${current}`, ...world.trace].join("\n"));
  if (world.violation) summary.violations.push({ seed: current, ...world.violation });
  if (world.violation && !json)
    console.log(`Seed ${current} violates ${world.violation.checker}: ${world.violation.message}`);
  if (summary.seeds % 1000 === 0)
    console.error(`${summary.seeds} seeds, ${summary.violations.length} violations, ${cpuSeconds()} s of CPU`);
  summary.steps += world.clock.steps;
  summary.virtualMs += world.clock.nowMs;
  for (const [what, count] of world.counts) {
    const totals = what in summary.faults ? summary.faults : summary.events;
    totals[what] = (totals[what] ?? 0) + count;
  }
}

if (json) console.log(JSON.stringify(summary));
else printSummary(summary);
process.exitCode = summary.violations.length === 0 ? 0 : 1;

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return ((user + system) / 1e6).toFixed(1);
}

function printSummary({ seeds, steps, virtualMs, violations, faults, events }) {
  for (const totals of trace ? [] : [faults, events]) {
    for (const what of Object.keys(totals).sort()) console.log(`${String(totals[what]).padStart(9)}  ${what}`);
    console.log();
  }
  console.log(
    `${seeds} seeds, ${violations.length} violations, ${steps} steps, ${Math.round(virtualMs / 1000)} s of virtual ` +
      `time, ${cpuSeconds()} s of CPU`,
  );
}
