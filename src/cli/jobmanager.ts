import type { Script } from "../client/script.js";
import { SessionSettings } from "../client/settings.js";
import { CancelledError } from "../common/errors.js";
import { rest } from "../options/server-options.js";
import { hasReference } from "../options/variables.js";
import { Security } from "../runtime/cluster/transport/security.js";
import { isOutage, isSuperseded } from "../runtime/storage/interruption.js";
import { EXIT_TRY_AGAIN } from "../server/leadership/leadership.js";
import { joinDeployment } from "../server/deployment.js";
import { openOwnTarget } from "../server/one-script.js";
import { JobManagerService } from "../server/service.js";
import { maskSecrets } from "../sql/catalog/secrets.js";
import { asUsage, EXIT, type Flags, UsageError } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";
import { readScript } from "./run.js";
import { withRunner } from "./runner.js";
import { printError, printNote } from "./terminal.js";

export interface JobManagerFlags extends Flags {
  readonly port?: string;
  readonly job?: string;
}

export async function runJobManager(flags: JobManagerFlags): Promise<void> {
  if (flags.slots !== undefined) throw new UsageError("A job manager has no slots. Give --slots to its task managers.");
  if (flags.target !== undefined) throw new UsageError("A job manager takes no --target. Choose its port with --port.");
  const settings = { ...flags.define, ...(flags.port !== undefined && { [rest.port.key]: flags.port }) };
  if (flags.catalog !== undefined) throw new UsageError("A job manager keeps no catalog, and so takes no --catalog.");
  const referring = Object.keys(settings).find((key) => hasReference(settings[key]));
  if (referring !== undefined) {
    throw new UsageError(`A job manager's own option '${referring}' cannot refer to a variable. SET it in the script.`);
  }
  asUsage("", () => [new SessionSettings(settings), new Security(settings)]);
  const script = flags.job === undefined ? undefined : await readScript(flags.job);
  handleStrayErrors();
  const deployment = await joinDeployment(settings, log);
  if (typeof deployment === "number") {
    process.exitCode = deployment;
    return;
  }
  await untilInterrupted(async (signal) => {
    let service: JobManagerService | undefined;
    /** Set once the script is over for good. */
    let outcome: number | undefined;
    try {
      // Only now, since joining may have fetched the token.
      const security = new Security(settings);
      asUsage("", () => security.checkBindHost(rest.bindAddress.read(settings)));
      const servesOneScript = script !== undefined;
      service = await JobManagerService.start({ settings, security, deployment, servesOneScript, log });
      log(`The job manager listens on ${service.url}`);
      const suspended = suspendOn(signal, service);
      if (script === undefined) await suspended;
      else outcome = await runOneScript({ ...script, fresh: flags.fresh }, service, flags, signal);
    } catch (error) {
      if (!isSuperseded(error) && !isOutage(error)) throw error;
      printError(error);
      process.exitCode = EXIT_TRY_AGAIN;
    } finally {
      await service?.suspend();
      await deployment.leave(outcome).finally(() => service?.close());
    }
  });
}

async function suspendOn(signal: AbortSignal, service: JobManagerService): Promise<void> {
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  log("Shutting down.");
  await service.suspend();
}

/** Gives the exit code if the script is over. A job that a user has cancelled or stopped is no failure. */
async function runOneScript(
  script: Script,
  service: JobManagerService,
  flags: Flags,
  signal: AbortSignal,
): Promise<number | undefined> {
  try {
    // A signal suspends the job through the service instead.
    const never = new AbortController().signal;
    await withRunner(flags, (runner) => runner.run(script, { signal: never }), openOwnTarget(service));
    return EXIT.success;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof CancelledError) return EXIT.success;
    if (isSuperseded(error) || isOutage(error)) throw error;
    printError(error);
    return (process.exitCode = EXIT.failure);
  }
}

/** Node would exit with 1 for either, which ends every job, and tells Kubernetes that the script has failed for good. */
function handleStrayErrors(): void {
  const traceOf = (error: unknown): string => (error instanceof Error && error.stack) || String(error);
  process.on("unhandledRejection", (error) => log(`A failure was not handled: ${traceOf(error)}`));
  process.on("uncaughtException", (error) => {
    log(`The job manager has crashed: ${traceOf(error)}`);
    process.exit(EXIT_TRY_AGAIN);
  });
}

function log(line: string): void {
  printNote(`${new Date().toISOString()} ${maskSecrets(line)}`);
}
