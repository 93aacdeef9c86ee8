import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { PolicyAnswer, PolicyInput, RescalingPolicy } from "./policy.js";

/** A policy that leaks loses its thread, and not the job manager its heap. */
const HEAP_MB = 256;

export type PolicyReply = { readonly answer: PolicyAnswer | null | undefined } | { readonly error: string };

/**
 * A user's module, in a thread of its own so that even an endless loop can be stopped. The thread lives from one
 * question to the next, unless it dies or its time runs out. The next question then loads the module afresh.
 */
export class ModulePolicy implements RescalingPolicy {
  private thread: Worker | null = null;
  private reply: ((reply: PolicyReply) => void) | null = null;

  constructor(private readonly path: string) {}

  async decide(input: PolicyInput, signal: AbortSignal): Promise<PolicyAnswer | null | undefined> {
    const reply = await new Promise<PolicyReply>((resolve) => {
      this.reply = resolve;
      signal.addEventListener("abort", () => this.close());
      (this.thread ??= this.start()).postMessage(input);
    });
    if ("error" in reply) throw new Error(reply.error);
    return reply.answer;
  }

  close(): void {
    void this.thread?.terminate();
    this.thread = null;
  }

  private start(): Worker {
    const entry = createRequire(import.meta.url).resolve("#entry/policy-thread");
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB };
    const thread = new Worker(entry, { workerData: this.path, execArgv: [], resourceLimits, stdout: true });
    // Standard output is for the job's rows.
    thread.stdout.on("data", (text: Buffer) => process.stderr.write(text));
    const die = (error: string): void => {
      if (this.thread !== thread) return;
      this.close();
      this.reply?.({ error });
    };
    thread.on("message", (reply: PolicyReply) => this.thread === thread && this.reply?.(reply));
    thread.on("error", (error: unknown) => die(`its thread died (${String(error)})`));
    thread.on("exit", (code) => die(`its thread exited with code ${code}`));
    return thread;
  }
}
