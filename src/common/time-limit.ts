import { type Context, createContext, Script } from "node:vm";

export const TIMED_OUT = Symbol("timed out");

let sandbox: { readonly script: Script; readonly context: Context } | undefined;

/**
 * Runs synchronous work that nothing else could interrupt, such as a regular expression on the main thread. Work that is
 * cut off runs no `finally`, so it must leave nothing half done that outlives it. Each call starts a thread to watch it.
 */
export function withinTime<Result>(limitMs: number, work: () => Result): Result | typeof TIMED_OUT {
  const { script, context } = (sandbox ??= { script: new Script("work()"), context: createContext() });
  // A TRY_CAST that is cut off would leave this at 0.
  const { stackTraceLimit } = Error;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.ceil(limitMs), displayErrors: false }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return TIMED_OUT;
    throw error;
  } finally {
    context.work = undefined;
    Error.stackTraceLimit = stackTraceLimit;
  }
}
