import type { ChildProcess } from "node:child_process";
import { createRequire } from "node:module";
import type { Socket } from "node:net";

/** Those for the heap, certificates and profilers. Others, such as --eval or --inspect, are meant for one process. */
const INHERITED_FLAG = /^--(max[-_](old|semi)[-_]space[-_]size=|use-\w+-ca$|(cpu|heap)-prof($|-(dir|interval)=))/;

/** How V8's last words start, and what is among them if it had no room. */
const LAST_WORDS = /^(<--- Last few GCs|FATAL ERROR: .* out of memory|#\n# Fatal )/m;
const NO_ROOM = /out of memory|invalid size error|invalid (array length|table size)/i;
const DRAIN_MS = 200;
const KEPT_CHARACTERS = 16_384;

export interface ProcessEnd {
  readonly isOutOfMemory: boolean;
  /** Completes "The process …". */
  readonly how: string;
}

/** A child that runs one of Weir's entry points, with this process's heap size and a channel as its descriptor 3. */
export class SideProcess {
  readonly process: ChildProcess;
  /** Settles once all that it wrote has been read. */
  readonly ended: Promise<ProcessEnd>;
  private lastWords: string | undefined;

  constructor(entry: string, args: readonly string[], channel: "pipe" | "ipc") {
    // Not imported, since few programs need it and every start would pay for it.
    const { spawn } = process.getBuiltinModule("node:child_process");
    const path = createRequire(import.meta.url).resolve(`#entry/${entry}`);
    const flags = process.execArgv.filter((flag) => INHERITED_FLAG.test(flag));
    const child = (this.process = spawn(process.execPath, [...flags, path, ...args], {
      stdio: ["ignore", "inherit", "pipe", channel],
      // Under Electron, the executable is otherwise the application.
      env: { ...process.env, ELECTRON_RUN_AS_NODE: "1" },
      windowsHide: true,
    }));
    this.ended = new Promise((resolve) => {
      child.on("error", ({ message }) => resolve({ isOutOfMemory: false, how: `could not be started (${message})` }));
      // A process that it has started may keep the pipes open for ever.
      child.on("exit", () => setTimeout(() => this.pipes.forEach((pipe) => pipe.destroy()), DRAIN_MS).unref());
      child.on("close", (code, signal) => {
        const how = signal === null ? `exited with code ${code}` : `was ended by ${signal}`;
        const isOutOfMemory = NO_ROOM.test(this.lastWords ?? "");
        if (!isOutOfMemory && this.lastWords !== undefined) process.stderr.write(this.lastWords);
        resolve({ isOutOfMemory, how });
      });
    });
    // Without descriptors to spare, there are no pipes, and the error that says so comes later.
    if (child.stdio === undefined) throw new Error("A process cannot be started, as too many files are open.");
    child.stderr!.setEncoding("utf8").on("data", (text: string) => this.passOn(text));
  }

  keepAlive(isWanted: boolean): void {
    for (const handle of [this.process, ...this.pipes]) handle[isWanted ? "ref" : "unref"]();
  }

  kill(): void {
    this.process.kill("SIGKILL");
  }

  private get pipes(): Socket[] {
    return this.process.stdio.filter((pipe) => pipe !== null) as Socket[];
  }

  /** All but V8's report of a crash, for which the owner has a clearer error. */
  private passOn(text: string): void {
    const start = this.lastWords === undefined ? text.search(LAST_WORDS) : 0;
    const ordinary = start < 0 ? text : text.slice(0, start);
    if (ordinary.trim() !== "") process.stderr.write(ordinary);
    if (start >= 0) this.lastWords = ((this.lastWords ?? "") + text.slice(start)).slice(0, KEPT_CHARACTERS);
  }
}
