import { execFileSync } from "node:child_process";
import type { Command } from "commander";
import { parseCount } from "../src/cli/flags.js";
import { median, printHeading, printPair } from "./figures.js";
import { entry } from "./tpch-runs.js";

export function addStartup(program: Command): void {
  program
    .command("startup")
    .description("weir run -e 'SELECT 1', beside node -e 0")
    .option("--runs <count>", "the timed runs of each, after one that is not", parseCount, 21)
    .action(({ runs }: { runs: number }) => {
      const pairs = Array.from({ length: 1 + runs }, () => [
        timeOf([entry("cli"), "run", "-e", "SELECT 1"], /\b1\b/),
        timeOf(["-e", "0"], /^$/),
      ]).slice(1);
      printHeading(`From the start of a process to its end: median of ${runs}`, "Weir", "Node");
      printPair("SELECT 1", median(pairs.map(([weir]) => weir)), median(pairs.map(([, node]) => node)), "ms");
    });
}

function timeOf(args: readonly string[], expected: RegExp): number {
  const startMs = performance.now();
  const output = execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" });
  if (!expected.test(output)) throw new Error(`node ${args.join(" ")} printed: ${output}`);
  return performance.now() - startMs;
}
