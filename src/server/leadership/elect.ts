import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { WeirError } from "../../common/errors.js";
import { highAvailability, kubernetes } from "../../options/deployment-options.js";
import type { Settings } from "../../options/option.js";
import { openKubernetes } from "../../runtime/cluster/providers/kubernetes/api.js";
import { KubernetesLease } from "./kubernetes-lease.js";
import { EXIT_TRY_AGAIN, type Leadership } from "./leadership.js";
import { type Election, winLease } from "./lease-election.js";

const EXIT_TERMINATED = 143;

export function electionTimes(
  settings: Settings,
): Pick<Election, `${"leaseDuration" | "renewDeadline" | "retryPeriod"}Ms`> {
  const options = [highAvailability.retryPeriod, highAvailability.renewDeadline, highAvailability.leaseDuration];
  const [retryPeriodMs, renewDeadlineMs, leaseDurationMs] = options.map((option) => option.read(settings));
  if (!(0 < retryPeriodMs && retryPeriodMs < renewDeadlineMs && renewDeadlineMs < leaseDurationMs)) {
    throw new WeirError(
      `Each must be longer than the one before: 0, ${options.map(({ key }) => `'${key}'`).join(", ")}.`,
    );
  }
  return { retryPeriodMs, renewDeadlineMs, leaseDurationMs };
}

/** Stands by until this process leads, or gives the exit code of a job that another has seen to its end. */
export async function elect(settings: Settings, log: (line: string) => void): Promise<Leadership | number> {
  const times = electionTimes(settings);
  const api = await openKubernetes(settings);
  const run = kubernetes.owner.read(settings)?.uid ?? "";
  // A container's first process is not ended by a signal that it does not handle.
  const terminate = (): never => process.exit(EXIT_TERMINATED);
  process.once("SIGTERM", terminate);
  const outcome = await winLease({
    ...times,
    store: new KubernetesLease(api, run, times.renewDeadlineMs / 2),
    identity: `${hostname()}_${randomBytes(4).toString("hex")}`,
    log,
    // No orderly shutdown: a last checkpoint or a cancellation would reach into the new leader's job.
    onLost(reason) {
      log(`No longer the leader, because ${reason}`);
      process.exit(EXIT_TRY_AGAIN);
    },
  });
  process.off("SIGTERM", terminate);
  log(
    typeof outcome === "number"
      ? `The job has already ended, with exit code ${outcome}, as the Lease ${api.clusterId} records`
      : `Elected leader, with epoch ${outcome.epoch}`,
  );
  return outcome;
}
