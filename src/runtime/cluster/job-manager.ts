import { assert } from "../../common/assert.js";
import { JobError } from "../../common/errors.js";
import { type AnyJobGraph, JOB_GRAPH_VERSION, type JobGraph, type StreamJobGraph } from "../../planner/job-graph.js";
import type { SlotId } from "../scheduler/events.js";
import type { Cluster, RunningJob, RunningStream, StreamSubmission, Submission } from "./cluster.js";
import { JobMaster, type JobServices } from "./job-master.js";
import type { TaskManagerReport } from "./protocol.js";
import { ResourceManager, type ResourceRules } from "./resources/resource-manager.js";
import { type TaskManagerGateway, TaskManagerPool } from "./task-manager-pool.js";

export interface TaskManagerDetails {
  readonly host: string;
  /** -1 for one in this process. */
  readonly dataPort: number;
  readonly cores: number;
  readonly memoryBytes: number;
  /** Since the epoch. */
  readonly lastHeardMs: number;
}

export interface TaskManagerInfo extends TaskManagerDetails {
  readonly id: string;
  readonly slots: readonly SlotId[];
  /** A job that still runs has blocking results on its disk, so it is not idle even if its slots are. */
  readonly holdsResults: boolean;
}

export interface ManagedTaskManager extends TaskManagerGateway {
  details(): TaskManagerDetails;
  /** Removes it from the job manager, and has it exit. */
  release?(): void;
}

/** Runs jobs on the task managers that are registered with it. */
export class JobManager implements Cluster {
  readonly resources: ResourceManager;
  /** Is told the id of each task manager that registers. */
  onRegistration: ((id: string) => void) | undefined;
  private readonly pool = new TaskManagerPool(({ job, report }) => this.jobs.get(job)?.receive(report));
  private readonly registered = new Map<string, { taskManager: ManagedTaskManager; slots: readonly SlotId[] }>();
  private readonly services: JobServices;
  /** Until their files are gone. */
  private readonly jobs = new Map<number, JobMaster>();
  /** Until they have committed or cleaned up. */
  private readonly streams = new Set<RunningStream>();
  private nextJob = 0;
  protected isClosed = false;

  constructor(rules: ResourceRules = {}) {
    this.resources = new ResourceManager(rules);
    this.services = {
      slots: this.resources,
      send: (request) => this.pool.send(request),
      taskManagerOf: (slot) => this.resources.locate(slot)?.taskManager,
      isLost: (file) => this.pool.isLost(file),
    };
  }

  submit(graph: JobGraph, submission: Submission = {}): RunningJob {
    this.admit(graph);
    const job = this.track((id) => new JobMaster(id, graph, submission, this.services));
    job.start();
    return job;
  }

  async submitStream(graph: StreamJobGraph, submission: StreamSubmission = {}): Promise<RunningStream> {
    const { StreamJob } = await import("./stream/stream-job.js");
    this.admit(graph);
    const stream = new StreamJob(graph, submission, {
      resources: this.resources,
      send: (request) => this.services.send(request),
      createMaster: (scaled, own, slots, topology, supervisor) =>
        this.track((id) => new JobMaster(id, scaled, own, { ...this.services, slots }, topology, supervisor)),
    });
    this.streams.add(stream);
    const forget = (): boolean => this.streams.delete(stream);
    stream.result.then(forget, forget);
    return stream;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const jobs = [...this.jobs.values()];
    // The latest first, so that no waiting job is started on the slots of a cancelled one.
    const all = [...jobs, ...this.streams];
    for (const job of all.toReversed()) job.cancel();
    await Promise.allSettled(all.map((job) => job.result));
    for (const job of jobs) job.outputs.release();
    await Promise.all(jobs.map((job) => job.outputs.released));
  }

  taskManagers(): TaskManagerInfo[] {
    return [...this.registered].map(([id, { taskManager, slots }]) => ({
      id,
      slots,
      ...taskManager.details(),
      holdsResults: this.pool.holdsResults(taskManager),
    }));
  }

  /** Takes the task manager's slots away at once, and tells it to exit. */
  release(id: string): void {
    this.registered.get(id)?.taskManager.release?.();
  }

  /** `prepare` learns the numbers of its slots before any task is sent to them. */
  register(taskManager: ManagedTaskManager, slotCount: number, prepare?: (slots: readonly SlotId[]) => void): void {
    this.resources.addTaskManager(taskManager.id, slotCount, (slots) => {
      this.registered.set(taskManager.id, { taskManager, slots });
      this.pool.add(taskManager, slots);
      prepare?.(slots);
    });
    this.onRegistration?.(taskManager.id);
  }

  /** Its tasks fail. The slots go first, so that none of those tasks is started there again. */
  unregister(taskManager: ManagedTaskManager, reason: string): void {
    this.registered.delete(taskManager.id);
    this.pool.remove(taskManager, reason, () => this.resources.removeTaskManager(taskManager.id));
  }

  receive(from: ManagedTaskManager, report: TaskManagerReport): void {
    this.pool.receive(from, report);
  }

  private admit({ version }: AnyJobGraph): void {
    if (this.isClosed) throw new JobError("The cluster is closed.");
    assert(version === JOB_GRAPH_VERSION, "the job graph has the runtime's version");
  }

  private track(create: (id: number) => JobMaster): JobMaster {
    const id = this.nextJob++;
    const job = create(id);
    this.jobs.set(id, job);
    void job.outputs.released.then(() => this.jobs.delete(id));
    return job;
  }
}
