// The entry point of the process that reads a function's declaration from its module.
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { importModule } from "../../functions/user/import-module.js";
import type { ModuleSnapshot } from "../../functions/user/user-function.js";
import { type Declaration, declarationOf, type WantedExport } from "./declaration.js";

export interface DeclarationRequest extends WantedExport {
  readonly module: ModuleSnapshot;
}

export type DeclarationReply = { readonly declaration: Declaration } | { readonly error: string };

async function answer(request: DeclarationRequest): Promise<DeclarationReply> {
  try {
    return { declaration: declarationOf(await importModule(request.module), request) };
  } catch (error) {
    return { error: String(error).replace(/^Error( \[\w+\])?: /, "") };
  }
}

/** The module loads in a thread, as it will in a slot. So this one notices if it is orphaned, whatever the module does. */
function serve(request: unknown): void {
  const reply = (message: DeclarationReply): void => void process.send!(message);
  new Worker(new URL(import.meta.url), { workerData: request, execArgv: ["--no-warnings"] })
    .on("message", reply)
    .on("error", (error) => reply({ error: error.message }))
    .on("exit", () => reply({ error: "it exited, or waits for something that cannot happen" }));
}

if (isMainThread) process.on("message", serve).on("disconnect", () => process.kill(process.pid, "SIGKILL"));
else parentPort!.postMessage(await answer(workerData as DeclarationRequest));
