import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import type { ProvidedTaskManager, ResourceProvider, TaskManagerLaunch } from "./resource-provider.js";

const GRACE_MS = 3000;

/** Runs task managers as children of this process. Each exits when its IPC channel closes, so none outlives it. */
export class ProcessProvider implements ResourceProvider {
  private readonly children = new Map<string, ChildProcess>();

  async start({ id, args, env }: TaskManagerLaunch): Promise<void> {
    const child = fork(createRequire(import.meta.url).resolve("#entry/cli"), args, {
      env: { ...process.env, ...env },
      execArgv: [],
      stdio: ["ignore", "inherit", "inherit", "ipc"],
      // A terminal's Ctrl-C must not reach them, since the job manager needs them for its last checkpoint.
      detached: process.platform !== "win32",
    });
    await once(child, "spawn");
    this.children.set(id, child);
  }

  async stop(id: string): Promise<void> {
    const child = this.children.get(id);
    if (child !== undefined && endOf(child) === undefined) {
      const timer = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
      child.kill("SIGTERM");
      await once(child, "exit").finally(() => clearTimeout(timer));
    }
    this.children.delete(id);
  }

  list(): ProvidedTaskManager[] {
    return [...this.children].map(([id, child]) => ({ id, ended: endOf(child) !== undefined, detail: endOf(child) }));
  }
}

function endOf({ exitCode, signalCode }: ChildProcess): string | undefined {
  return signalCode ?? (exitCode === null ? undefined : `exit code ${exitCode}`);
}
