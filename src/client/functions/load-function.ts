import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { CancelledError, messageOf, SqlError } from "../../common/errors.js";
import { SideProcess } from "../../common/side-process.js";
import { arrayOf, rowOf, type SqlType } from "../../data/types.js";
import type { UserFunction } from "../../functions/user/user-function.js";
import type { CreateFunction } from "../../sql/ast.js";
import { parseFieldsText, parseTypeText } from "../../sql/parser/script.js";
import { onAbort } from "../../common/abort.js";
import type { Declaration } from "./declaration.js";
import type { DeclarationReply, DeclarationRequest } from "./declaration-process.js";

/** The text goes to every slot with every job that calls it. */
const MAX_MODULE_MB = 8;

/** Takes a snapshot of the module, and reads what it declares. */
export async function loadFunction(
  node: CreateFunction,
  directory: string,
  signal: AbortSignal,
): Promise<UserFunction> {
  const path = resolve(directory, node.path);
  const functionName = node.name[node.name.length - 1].text;
  try {
    const module = { path, source: await readSource(path) };
    const declared = await declarationIn({ module, functionName, exportName: node.exportName }, signal);
    const parameters = declared.parameters.map((text) => parsed(text, parseTypeText));
    const result = parsed(declared.result, declared.kind === "table" ? parseRows : parseTypeText);
    return { ...declared, module, parameters, result };
  } catch (error) {
    if (error instanceof CancelledError) throw error;
    const reason = messageOf(error).replace(/[^.?]$/, "$&.");
    throw new SqlError(`Function '${functionName}' cannot be loaded from ${path}: ${reason}`);
  }
}

async function readSource(path: string): Promise<string> {
  const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Error("there is no such file") : error;
  });
  if (!found.isFile() || !/\.m?js$/.test(path)) throw new Error("expected an ES module, in a .mjs or .js file");
  if (found.size > MAX_MODULE_MB * 2 ** 20) throw new Error(`it is larger than ${MAX_MODULE_MB} MB`);
  return readFile(path, "utf8");
}

/** In a process of its own, so that a module that never ends can be cancelled, and one that crashes harms nobody. */
async function declarationIn(request: DeclarationRequest, signal: AbortSignal): Promise<Declaration> {
  const child = new SideProcess("declaration-process", [], "ipc");
  let stopListening = (): void => undefined;
  try {
    const reply = await new Promise<DeclarationReply>((resolve, reject) => {
      stopListening = onAbort(signal, () => reject(new CancelledError()));
      child.process.on("message", resolve).send(request, () => undefined);
      void child.ended.then(({ isOutOfMemory, how }) =>
        resolve({ error: isOutOfMemory ? "it filled the JavaScript heap" : `its process ${how}` }),
      );
    });
    if ("error" in reply) throw new Error(reply.error);
    return reply.declaration;
  } finally {
    stopListening();
    child.kill();
  }
}

function parsed(text: string, parse: (text: string) => SqlType): SqlType {
  try {
    return parse(text);
  } catch (error) {
    throw new Error(`in its declaration '${text}': ${messageOf(error)}`, { cause: error });
  }
}

function parseRows(text: string): SqlType {
  const fields = parseFieldsText(text);
  if (new Set(fields.map(({ name }) => name)).size < fields.length) throw new Error("A column is named twice.");
  return arrayOf(rowOf(fields));
}
