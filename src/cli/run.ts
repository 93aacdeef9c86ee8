import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Script } from "../client/script.js";
import { messageOf } from "../common/errors.js";
import { type Flags, UsageError } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";
import { withRunner } from "./runner.js";

export async function runScript(file: string | undefined, sql: string | undefined, flags: Flags): Promise<void> {
  if ((file === undefined) === (sql === undefined)) {
    throw new UsageError('Give either a file, "-" for standard input, or -e with the statements.');
  }
  const script = file === undefined ? { text: sql! } : await readScript(file);
  await untilInterrupted((signal, onStopping) =>
    withRunner(flags, (runner) => runner.run({ ...script, fresh: flags.fresh }, { signal, onStopping })),
  );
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
