// The entry point of the thread that reads a function's declaration from its module.
import { parentPort, workerData } from "node:worker_threads";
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

parentPort!.postMessage(await answer(workerData as DeclarationRequest));
