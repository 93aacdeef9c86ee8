import { JobManager } from "../../../src/runtime/cluster/job-manager.js";
import type { ResourceRules } from "../../../src/runtime/cluster/resources/resource-manager.js";
import { RemoteTaskManager, type Roster } from "../../../src/runtime/cluster/transport/remote-task-manager.js";
import { Process } from "./clock.js";
import { SimulatedSocket } from "./network.js";
import type { RegionRun } from "./task.js";
import { SimulatedTaskManager } from "./task-manager.js";
import { world } from "./world.js";

export const PULSE = { intervalMs: 200, timeoutMs: 400 };

/** One life of the production job manager. */
export class Leader extends Process {
  readonly jobManager: JobManager;
  readonly sockets: SimulatedSocket[] = [];
  /** Where the tasks of a region on several task managers find each other. */
  readonly spreadRegions = new Map<number, RegionRun>();

  private readonly roster: Roster;

  constructor(
    readonly term: number,
    rules: ResourceRules,
  ) {
    super(`jm${term}`);
    this.jobManager = new JobManager(rules);
    this.roster = { jobManager: this.jobManager, connected: new Set(), log: (line) => this.hear(line) };
  }

  accept(taskManager: Process): SimulatedSocket {
    const { server, client } = SimulatedSocket.pair(this, taskManager);
    this.sockets.push(server);
    world.clock.after(
      0,
      () => this.roster.connected.add(new RemoteTaskManager(server as never, PULSE, this.roster)),
      this,
    );
    return client;
  }

  /** A connection turns whatever its listener throws into a closed connection, which would hide a defect. */
  private hear(line: string) {
    world.log(line);
    if (line.includes("no heartbeat")) world.count("heartbeat timeout");
    if (!line.includes("bad message")) return;
    if (this.sockets.some(({ isHearingRepeat }) => isHearingRepeat)) world.count("repeat refused");
    else world.violate("no-internal-error", line);
  }
}

/** The machines, and whoever starts their processes again. */
export class Cluster {
  leader: Leader | null = null;
  readonly taskManagers = new Set<SimulatedTaskManager>();
  private terms = 0;

  constructor(readonly rules: ResourceRules) {}

  elect(afterMs: number) {
    this.leader = null;
    world.clock.after(afterMs, () => (this.leader = new Leader(this.terms++, this.rules)), world.clock.outside);
  }

  /** It registers with whoever leads, and again as a new one whenever it loses that connection. */
  startTaskManager(id: string, slots: number, afterMs: number) {
    const connect = () => {
      if (this.leader === null) return this.startTaskManager(id, slots, world.between(10, 60));
      const taskManager = new SimulatedTaskManager(id, slots, this.leader, (downMs) => {
        this.taskManagers.delete(taskManager);
        this.startTaskManager(id, slots, downMs);
      });
      this.taskManagers.add(taskManager);
    };
    world.clock.after(afterMs, connect, world.clock.outside);
  }
}
