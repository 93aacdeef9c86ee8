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

export type ScriptRequest = { readonly kind: "run"; readonly script: string } | { readonly kind: "stop" | "close" };

/** Weir in a process of its own. A later script finds the threads and the compiled code of those before it. */
export class WeirProcess {
  printed = "";
  private readonly child = fork(new URL("script-process.js", import.meta.url), {
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  private readonly closed = once(this.child, "close");

  constructor() {
    this.child.stdout!.setEncoding("utf8").on("data", (text: string) => (this.printed += text));
  }

  async run(script: string): Promise<ScriptUsage> {
    this.send({ kind: "run", script });
    const [usage] = (await Promise.race([once(this.child, "message"), this.closed.then(() => [])])) as ScriptUsage[];
    if (usage === undefined) throw new Error("Weir failed.");
    return usage;
  }

  /** Stops the script's stream. */
  stop(): void {
    this.send({ kind: "stop" });
  }

  async close(): Promise<void> {
    this.send({ kind: "close" });
    await this.closed;
  }

  private send(request: ScriptRequest): void {
    if (this.child.connected) this.child.send(request);
  }
}

export async function runOnWeir(script: string, signal?: AbortSignal): Promise<ScriptUsage & { printed: string }> {
  const weir = new WeirProcess();
  signal?.addEventListener("abort", () => weir.stop());
  const usage = await weir.run(script).finally(() => weir.close());
  return { ...usage, printed: weir.printed };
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
