import { required } from "../../../src/common/assert.js";
import { type AnyJobGraph, isStreamVertex } from "../../../src/planner/job-graph.js";
import type { TaskManagerReport, TaskManagerRequest } from "../../../src/runtime/cluster/protocol.js";
import { Connection } from "../../../src/runtime/cluster/transport/connection.js";
import type { FromJobManager, FromTaskManager } from "../../../src/runtime/cluster/transport/messages.js";
import { checkDeployment } from "../checkers/no-slot-given-twice.js";
import { randomUUID } from "../substitutes/crypto.js";
import { BatchTask } from "./batch-task.js";
import { Process } from "./clock.js";
import { type Leader, PULSE } from "./cluster.js";
import type { SimulatedSocket } from "./network.js";
import { StreamTask } from "./stream-task.js";
import { RegionRun, type SimulatedTask } from "./task.js";
import { world } from "./world.js";

/** A model of a task manager, for as long as one connection lasts. No task or result outlives that. */
export class SimulatedTaskManager extends Process {
  readonly registration = randomUUID();
  readonly socket: SimulatedSocket;
  readonly tasks = new Set<SimulatedTask>();
  readonly jobs = new Map<number, AnyJobGraph>();
  slots: readonly number[] = [];
  private connection!: Connection<FromTaskManager>;

  constructor(
    id: string,
    slots: number,
    readonly leader: Leader,
    private readonly onGone: (downMs: number) => void,
  ) {
    super(id);
    this.socket = leader.accept(this);
    const listener = { message: (message) => this.receive(message), closed: () => this.die(world.between(5, 100)) };
    const details = { host: "localhost", dataPort: 1, fingerprint: null, cores: slots, memoryBytes: 0 };
    const register = () => {
      this.connection = new Connection(this.socket as never, PULSE, listener);
      this.connection.send({ kind: "register", id, registration: this.registration, slots, ...details });
    };
    world.clock.after(0, register, this);
  }

  /** For one reason or another, the job manager can no longer count on it. */
  get isGone(): boolean {
    return this.isDead || this.socket.peer.isDestroyed;
  }

  die(downMs: number) {
    this.isDead = true;
    this.socket.destroy();
    for (const task of this.tasks) task.region.breakLinks();
    this.onGone(downMs);
  }

  report(job: number, report: TaskManagerReport["report"]) {
    this.connection.send({ kind: "report", job, report });
  }

  tasksIn(slot: number): SimulatedTask[] {
    return [...this.tasks].filter(({ descriptor }) => descriptor.slot === slot);
  }

  private receive(message: FromJobManager) {
    try {
      if (message.kind === "request") this.handle(message.request);
      else if (message.kind !== "peers") this.connection.close(message.kind);
      else this.slots = message.peers.find(({ registration }) => registration === this.registration)!.slots;
    } catch (error) {
      world.violate("no-internal-error", `${this.name} cannot follow a request: ${(error as Error).stack}`);
    }
  }

  private handle(request: TaskManagerRequest) {
    switch (request.kind) {
      case "open-job":
        return this.jobs.set(request.descriptor.job, request.descriptor.graph);
      case "close-job":
        if ([...this.tasks].some(({ job }) => job === request.job)) throw new Error("a job is closed while it runs");
        return this.jobs.delete(request.job);
      case "warm-up": {
        const { job, slot } = request;
        return world.clock.after(world.between(0, 60), () => this.report(job, { kind: "warm", slot }));
      }
      case "deploy":
        return this.deploy(request);
      case "delete-result":
        return (required(world.results, request.file.path).isDeleted = true);
      case "cancel":
        return this.tasksIn(request.slot).forEach((task) => task.cancel());
      case "input-complete":
      case "stream-command":
        // As in a slot's thread, an attempt is known by its number alone, whichever job it is of.
        return this.tasksIn(request.slot)
          .find(({ descriptor }) => descriptor.attempt === request.attempt)
          ?.receive(request);
      default:
        throw new Error(`${request.kind} is not simulated`);
    }
  }

  private deploy({ job, tasks, spread }: TaskManagerRequest & { kind: "deploy" }) {
    const graph = required(this.jobs, job);
    checkDeployment(this, graph, tasks);
    const { spreadRegions } = this.leader;
    const region = (spread && spreadRegions.get(spread.id)) ?? new RegionRun();
    if (spread) spreadRegions.set(spread.id, region);
    for (const descriptor of tasks) {
      const Task = isStreamVertex(graph.vertices[descriptor.vertex]) ? StreamTask : BatchTask;
      new Task(this, job, graph, descriptor, region).begin();
    }
  }
}
