import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { LocalFlink } from "../../scripts/flink/local-flink.js";
import { CancelledError, connect } from "../../src/index.js";
import { jvmUsage } from "../flink-usage.js";
import { quoted } from "../nexmark/tables.js";

export interface ScriptUsage {
  readonly seconds: number;
  readonly cpuSeconds: number;
}

/** The signal stops the script's stream. */
export async function runOnWeir(script: string, signal?: AbortSignal): Promise<ScriptUsage & { printed: string }> {
  const child = fork(new URL("script-process.js", import.meta.url), [script], {
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  let usage: ScriptUsage | undefined;
  let printed = "";
  child.on("message", (message: ScriptUsage) => (usage = message));
  child.stdout!.setEncoding("utf8").on("data", (text: string) => (printed += text));
  signal?.addEventListener("abort", () => child.connected && child.send("stop"));
  await once(child, "close");
  if (usage === undefined) throw new Error("Weir failed.");
  return { ...usage, printed };
}

/** Gives the CPU seconds of the task manager. */
export async function runOnFlink(flink: LocalFlink, script: string, signal?: AbortSignal): Promise<number> {
  const options = { "state.backend.type": "hashmap", "pipeline.object-reuse": "true" };
  const db = await connect({ target: flink.target, options, onNotice() {} });
  const run = (): Promise<void> =>
    db.execute(script, { signal }).catch((error: unknown) => {
      if (!(error instanceof CancelledError)) throw error;
    });
  return (await jvmUsage(flink.taskManagerPid, run).finally(() => db.close())).cpuSeconds;
}

/** `use` gets the statements that turn checkpoints on, and their folder. */
export async function withCheckpoints<T>(
  interval: string,
  use: (statements: string, folder: string) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "weir-bench-"));
  const statements = `SET 'execution.checkpointing.dir' = ${quoted(folder)};
    SET 'execution.checkpointing.interval' = '${interval}';`;
  return use(statements, folder).finally(() => rm(folder, { recursive: true, force: true }));
}
