import { highAvailability, kubernetes } from "../options/deployment-options.js";
import type { Settings } from "../options/option.js";
import type { JobManager } from "../runtime/cluster/job-manager.js";
import { openKubernetes } from "../runtime/cluster/providers/kubernetes/api.js";
import { tokenInSecret } from "../runtime/cluster/providers/kubernetes/token-secret.js";
import {
  createFleet,
  openProvider,
  slotsOfEach,
  taskManagerArguments,
} from "../runtime/cluster/providers/open-provider.js";
import { type ProvisionedCluster, Provisioner } from "../runtime/cluster/providers/provisioner.js";
import { Security, TOKEN_VARIABLE } from "../runtime/cluster/transport/security.js";
import { elect } from "./leadership/elect.js";

/** A job manager's ties to its cluster manager. Without the options for them, it does nothing. */
export interface Deployment {
  /** Grows with each new leader, if leaders are elected. */
  readonly epoch: number | undefined;
  /** Ends the process unless it still leads. */
  verify(): void;
  /** Begins to start and stop task managers, which will register at `url`. */
  provide(jobManager: JobManager, url: string): void;
  /** `exitCode` says that the cluster's one job is over. Without it, a standby may take over, task managers and all. */
  leave(exitCode?: number): Promise<void>;
}

/**
 * Waits until this process may act as the job manager, and puts the cluster's token in its environment. Gives an exit
 * code instead if the cluster's one job has already ended.
 */
export async function joinDeployment(settings: Settings, log: (line: string) => void): Promise<Deployment | number> {
  // Mistakes in the options show now, not when a standby is needed.
  const fleet = createFleet(settings);
  const provider = await openProvider(settings, new Security(settings).hasToken);

  const leadership = highAvailability.type.read(settings) === "none" ? undefined : await elect(settings, log);
  if (typeof leadership === "number") return leadership;
  const secret = kubernetes.tokenSecret.read(settings);
  if (secret !== undefined) process.env[TOKEN_VARIABLE] = await tokenInSecret(await openKubernetes(settings), secret);

  const { environment: env } = new Security(settings);
  const verify = (): void => leadership?.verify();
  let provisioner: Provisioner | undefined;
  return {
    epoch: leadership?.epoch,
    verify,
    provide(jobManager, url) {
      if (provider === undefined) return;
      jobManager.resources.providedSlots = fleet.capacity;
      jobManager.onRegistration = (id) => fleet.noteRegistration(id);
      provisioner = new Provisioner({
        fleet,
        provider,
        cluster: provisioned(jobManager, verify),
        launchOf: (id) => ({ id, args: taskManagerArguments(id, url, settings), env, slots: slotsOfEach(settings) }),
        log,
      });
    },
    async leave(exitCode) {
      // The end is recorded first: a crash may leave task managers behind, but must not have the job run again.
      if (exitCode !== undefined) await leadership?.resign(exitCode);
      await provisioner?.close({ keep: leadership !== undefined && exitCode === undefined });
      await leadership?.resign();
    },
  };
}

function provisioned(jobManager: JobManager, verifyLeadership: () => void): ProvisionedCluster {
  return {
    demand() {
      verifyLeadership();
      const { wantedSlots, taskManagers } = jobManager.resources.demand();
      const keepers = new Set(jobManager.taskManagers().flatMap(({ id, holdsResults }) => (holdsResults ? [id] : [])));
      return {
        wantedSlots,
        taskManagers: taskManagers.map(({ id, slots, usedSlots }) => ({
          id,
          slots,
          idle: usedSlots === 0 && !keepers.has(id),
        })),
      };
    },
    retire: (id) => jobManager.release(id),
  };
}
