import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../common/errors.js";
import type { Demand, Fleet, FleetCommand } from "./fleet.js";
import type { ProvidedTaskManager, ResourceProvider, TaskManagerLaunch } from "./resource-provider.js";

export interface ProvisionedCluster {
  demand(): Demand;
  /** Takes a task manager's slots out of use. It may not be registered. */
  retire(id: string): void;
}

export interface ProvisionerParts {
  readonly fleet: Fleet;
  readonly provider: ResourceProvider;
  readonly cluster: ProvisionedCluster;
  readonly launchOf: (id: string) => TaskManagerLaunch;
  readonly log: (line: string) => void;
}

const STEP_MS = 100;
const LIST_MS = { unsettled: 1000, settled: 30_000 };
const CALL_TIMEOUT_MS = 30_000;

/** Carries out a fleet's decisions with a provider, which may throw or hang. */
export class Provisioner {
  private readonly running: Promise<void>;
  private closed = false;
  private listedAtMs = -Infinity;
  private listProblem: string | undefined;

  constructor(private readonly parts: ProvisionerParts) {
    this.running = this.run();
  }

  /** With `keep`, the task managers are left for the next leader. */
  async close({ keep = false } = {}): Promise<void> {
    this.closed = true;
    await this.running;
    if (!keep) await Promise.all(this.parts.fleet.ids.map((id) => this.stop(id)));
  }

  private async run(): Promise<void> {
    const { fleet, cluster } = this.parts;
    while (!this.closed) {
      const listing = await this.listIfDue();
      if (this.closed) return;
      const commands = fleet.step(performance.now(), cluster.demand(), listing);
      await Promise.all(commands.map((command) => this.carryOut(command)));
      await sleep(STEP_MS);
    }
  }

  private async listIfDue(): Promise<readonly ProvidedTaskManager[] | undefined> {
    const { fleet, provider, log } = this.parts;
    const intervalMs = fleet.isUnsettled ? LIST_MS.unsettled : LIST_MS.settled;
    if (performance.now() - this.listedAtMs < intervalMs) return undefined;
    this.listedAtMs = performance.now();
    try {
      const listing = await inTime(provider.list());
      this.listProblem = undefined;
      return listing;
    } catch (error) {
      if (messageOf(error) !== this.listProblem) log(`Cannot list the task managers: ${messageOf(error)}`);
      this.listProblem = messageOf(error);
      return undefined;
    }
  }

  private async carryOut(command: FleetCommand): Promise<void> {
    const { fleet, provider, cluster, launchOf, log } = this.parts;
    const { id } = command;
    if (command.kind === "stop") {
      if (command.reason !== undefined) log(`Stopping task manager ${id}, because ${command.reason}`);
      // In the same turn as the decision, so that no job is given its slots in between.
      cluster.retire(id);
      // Replacements need not wait for it, and the fleet asks again if it is still listed.
      void this.stop(id);
      return;
    }
    log(`Starting task manager ${id}`);
    try {
      await inTime(provider.start(launchOf(id)));
    } catch (error) {
      fleet.startFailed(performance.now(), id, messageOf(error));
    }
  }

  private async stop(id: string): Promise<void> {
    try {
      await inTime(this.parts.provider.stop(id));
    } catch (error) {
      this.parts.log(`Cannot stop task manager ${id}: ${messageOf(error)}`);
    }
  }
}

function inTime<T>(call: Promise<T> | T): Promise<T> {
  let timer: NodeJS.Timeout;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer in ${CALL_TIMEOUT_MS / 1000} s`)), CALL_TIMEOUT_MS);
  });
  return Promise.race([call, timeout]).finally(() => clearTimeout(timer));
}
