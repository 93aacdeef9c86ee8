import { availableParallelism, cpus } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { type Command, Option } from "commander";
import { messageOf } from "../../src/common/errors.js";
import { connect } from "../../src/index.js";
import { type Mode, MODES, runWorkload } from "./run-workload.js";
import { type Workload, WORKLOADS } from "./workloads.js";

interface Flags {
  readonly mode?: Mode;
  readonly scale: number;
}

const SHARES = [1 / 4, 1 / 2, 1];

export function addGrowth(program: Command): void {
  program
    .command("growth")
    .description("large statements at a quarter, half and all of their size")
    .argument("[workloads...]", "only those whose names start with one of these")
    .addOption(new Option("--mode <mode>", "only this mode").choices(MODES))
    .option("--scale <factor>", "multiplies every size", Number, 1)
    .action(async (starts: string[], { mode, scale }: Flags) => {
      console.log("Processor time in ms, from the text to the last row. Linear growth is a ratio of 4 or less.");
      console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
      printLine("", "", ["Size", "Quarter", "Half", "Whole", "Ratio"]);
      for (const workload of WORKLOADS) {
        if (starts.length > 0 && !starts.some((start) => workload.name.startsWith(start))) continue;
        for (const each of mode ? [mode] : MODES) await time(workload, Math.round(workload.size * scale), each);
      }
    });
}

async function time(workload: Workload, size: number, mode: Mode): Promise<void> {
  const db = await connect({ onNotice: () => undefined });
  const timeAt = async (share: number): Promise<number> => {
    const { rows, answer, processorMs } = await runWorkload(db, workload, Math.round(size * share), mode);
    if (!isDeepStrictEqual(rows, answer)) throw new Error("The answer is wrong.");
    return processorMs;
  };
  try {
    // This starts the threads and loads the code.
    await timeAt(1 / 8);
    const figures: number[] = [];
    for (const share of SHARES) figures.push(await timeAt(share));
    printLine(workload.name, mode, [size, ...figures.map(Math.round), (figures[2] / figures[0]).toFixed(1)]);
  } catch (error) {
    printLine(workload.name, mode, [size, ` failed: ${messageOf(error).split("\n")[0]}`]);
    process.exitCode = 1;
  } finally {
    await db.close();
  }
}

function printLine(name: string, mode: string, cells: readonly (string | number)[]): void {
  console.log(name.padEnd(17) + mode.padEnd(10) + cells.map((cell) => String(cell).padStart(9)).join(""));
}
