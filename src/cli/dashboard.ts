import { once } from "node:events";
import { openCatalog } from "../client/open-target.js";
import { Session } from "../client/session.js";
import { SessionSettings } from "../client/settings.js";
import type { Target } from "../client/target.js";
import { ownVariables } from "../options/variables.js";
import { Security } from "../runtime/cluster/transport/security.js";
import { EmbeddedService } from "../server/embedded-service.js";
import { maskSecrets } from "../sql/catalog/secrets.js";
import { asUsage, EXIT, type Flags, UsageError } from "./flags.js";
import { ClosedPipe, printError, printNote } from "./terminal.js";

/** Serves the dashboard while `work` runs a script, and then until `signal`, as a batch may be over at once. */
export async function withDashboard(
  flags: Flags,
  signal: AbortSignal,
  work: (target: Target) => Promise<void>,
): Promise<void> {
  const { define: settings = {}, slots } = flags;
  if (flags.target !== undefined || flags.detached) {
    throw new UsageError("--ui is for a script that runs in this process. A job manager serves its own dashboard.");
  }
  const [, security] = asUsage("", () => [new SessionSettings(settings), new Security(settings)] as const);
  const service = new EmbeddedService({ settings, slots, security, log: (line) => printNote(maskSecrets(line)) });
  try {
    const url = await service.listen();
    printNote(`The dashboard is at ${url}`);
    const session = new Session({
      settings: service.defaults,
      shared: service.shared,
      variables: ownVariables,
      store: await openCatalog(flags.catalog),
    });
    await work(service.watch(session)).catch((error: unknown) => {
      if (signal.aborted || error instanceof ClosedPipe || error instanceof UsageError) throw error;
      printError(error);
      process.exitCode = EXIT.failure;
    });
    if (signal.aborted) return;
    printNote(`The script has ended. The dashboard stays at ${url} until Ctrl-C.`);
    await once(signal, "abort");
  } finally {
    await service.close();
  }
}
