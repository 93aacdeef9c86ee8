import type { Script } from "../client/script.js";
import { CancelledError } from "../common/errors.js";
import { rest } from "../options/server-options.js";
import { Security } from "../runtime/cluster/transport/security.js";
import { openOwnTarget } from "../server/one-script.js";
import { JobManagerService } from "../server/service.js";
import { maskSecrets } from "../sql/catalog/secrets.js";
import { asUsage, type Flags, UsageError } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";
import { readScript } from "./run.js";
import { withRunner } from "./runner.js";
import { printNote } from "./terminal.js";

export interface JobManagerFlags extends Flags {
  readonly port?: string;
  readonly job?: string;
}

export async function runJobManager(flags: JobManagerFlags): Promise<void> {
  if (flags.slots !== undefined) throw new UsageError("A job manager has no slots. Give --slots to its task managers.");
  if (flags.target !== undefined) throw new UsageError("A job manager takes no --target. Choose its port with --port.");
  const settings = { ...flags.define, ...(flags.port !== undefined && { [rest.port.key]: flags.port }) };
  const security = asUsage("", () => new Security(settings));
  asUsage("", () => JobManagerService.check(settings, security));
  const script = flags.job === undefined ? undefined : await readScript(flags.job);
  const leadership = { epoch: 0, verify() {}, resign: () => Promise.resolve() };
  await untilInterrupted(async (signal) => {
    const servesOneScript = script !== undefined;
    const service = await JobManagerService.start({ settings, security, leadership, servesOneScript, log });
    const interrupted = aborted(signal).then(() => {
      log("Shutting down.");
      return service.suspend();
    });
    try {
      log(`The job manager listens on ${service.url}`);
      await (script === undefined
        ? interrupted
        : runOneScript({ ...script, fresh: flags.fresh }, service, flags, signal));
    } finally {
      await service.close();
    }
  });
}

/** A job that a user has cancelled or stopped is no failure. One that a signal has suspended is not over. */
async function runOneScript(
  script: Script,
  service: JobManagerService,
  flags: Flags,
  signal: AbortSignal,
): Promise<void> {
  try {
    const never = new AbortController().signal;
    await withRunner(flags, (runner) => runner.run(script, { signal: never }), openOwnTarget(service));
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof CancelledError)) throw error;
  }
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return signal.aborted ? Promise.resolve() : new Promise((resolve) => signal.addEventListener("abort", resolve));
}

function log(line: string): void {
  printNote(`${new Date().toISOString()} ${maskSecrets(line)}`);
}
