import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Script } from "../client/script.js";
import type { Target } from "../client/target.js";
import { messageOf } from "../common/errors.js";
import { type Flags, UsageError } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";
import { type Runner, withRunner } from "./runner.js";

export async function runScript(file: string | undefined, sql: string | undefined, flags: Flags): Promise<void> {
  if ((file === undefined) === (sql === undefined)) {
    throw new UsageError('Give either a file, "-" for standard input, or -e with the statements.');
  }
  const script = file === undefined ? { text: sql! } : await readScript(file);
  await untilInterrupted(async (signal, onStopping) => {
    const work = async (runner: Runner): Promise<void> => {
      await runner.run({ ...script, fresh: flags.fresh }, { signal, onStopping });
      await runner.endJobs(signal);
      signal.throwIfAborted();
    };
    const run = (target?: Target): Promise<void> => withRunner(flags, work, target);
    await (flags.ui ? (await import("./dashboard.js")).withDashboard(flags, signal, run) : run());
  });
}

export async function readScript(file: string): Promise<Script> {
  const name = file === "-" ? "standard input" : file;
  try {
    const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file));
    return { name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch (error) {
    throw new UsageError(`Cannot read ${name}: ${messageOf(error)}`);
  }
}
