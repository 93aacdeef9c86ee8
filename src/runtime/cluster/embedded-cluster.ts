import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { assert } from "../../common/assert.js";
import { JobError } from "../../common/errors.js";
import { MemoryPool } from "../../data/memory.js";
import { JOB_GRAPH_VERSION, type JobGraph } from "../../planner/job-graph.js";
import type { Cluster, RunningJob, RunningStream, Submission } from "./cluster.js";
import { JobMaster, type JobServices } from "./job-master.js";
import { SlotPool } from "./slot-pool.js";
import { TaskManager } from "./task-manager.js";

export interface EmbeddedOptions {
  /** The most slots that all jobs together may use. Without it, a job runs about one task per core. */
  readonly slots?: number;
  /** Another file for the slots' threads to run, which calls `serveSlot`. */
  readonly slotEntry?: string;
}

/** A job manager and a task manager in this process. */
export class EmbeddedCluster implements Cluster {
  readonly memory = new MemoryPool();
  private readonly taskManager: TaskManager;
  private readonly services: JobServices;
  /** Until their files are gone. */
  private readonly jobs = new Map<number, JobMaster>();
  private nextJob = 0;
  private isClosed = false;

  constructor({ slots, slotEntry }: EmbeddedOptions = {}) {
    const cores = availableParallelism();
    const entry = slotEntry ?? createRequire(import.meta.url).resolve("#entry/slot-thread");
    this.taskManager = new TaskManager({ entry, memory: this.memory, warmSlots: slots ?? cores }, ({ job, report }) =>
      this.jobs.get(job)?.receive(report),
    );
    this.services = { slots: new SlotPool(slots, cores), send: (request) => this.taskManager.handle(request) };
  }

  /** Starts the first slot's thread now, so that it loads while a statement is planned. */
  warmUp(): void {
    if (!this.isClosed) this.taskManager.start(0);
  }

  submit(graph: JobGraph, submission: Submission = {}): RunningJob {
    if (this.isClosed) throw new JobError("The cluster is closed.");
    assert(graph.version === JOB_GRAPH_VERSION, "the job graph has the runtime's version");
    const id = this.nextJob++;
    const job = new JobMaster(id, graph, submission, this.services);
    this.jobs.set(id, job);
    void job.outputs.released.then(() => this.jobs.delete(id));
    job.start();
    return job;
  }

  submitStream(): Promise<RunningStream> {
    return Promise.reject(new JobError("Streams cannot run yet."));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const jobs = [...this.jobs.values()];
    // The latest first, so that no waiting job is started on the slots of a cancelled one.
    for (const job of jobs.toReversed()) job.cancel();
    await Promise.allSettled(jobs.map((job) => job.result));
    for (const job of jobs) job.outputs.release();
    await Promise.all([this.taskManager.close(), ...jobs.map((job) => job.outputs.released)]);
  }
}
