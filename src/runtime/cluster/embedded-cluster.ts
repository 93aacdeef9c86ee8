import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { assert } from "../../common/assert.js";
import { JobError } from "../../common/errors.js";
import { MemoryPool } from "../../data/memory.js";
import { type AnyJobGraph, JOB_GRAPH_VERSION, type JobGraph, type StreamJobGraph } from "../../planner/job-graph.js";
import type { Cluster, RunningJob, RunningStream, StreamSubmission, Submission } from "./cluster.js";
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
  /** Until they have committed or cleaned up. */
  private readonly streams = new Set<RunningStream>();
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
    const id = this.admit(graph);
    const job = new JobMaster(id, graph, submission, this.services);
    this.register(id, job);
    job.start();
    return job;
  }

  async submitStream(graph: StreamJobGraph, submission: StreamSubmission = {}): Promise<RunningStream> {
    const { StreamJob } = await import("./stream/stream-job.js");
    const id = this.admit(graph);
    const stream = new StreamJob(id, graph, submission, this.services);
    this.register(id, stream.master);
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
    await Promise.all([this.taskManager.close(), ...jobs.map((job) => job.outputs.released)]);
  }

  private admit({ version }: AnyJobGraph): number {
    if (this.isClosed) throw new JobError("The cluster is closed.");
    assert(version === JOB_GRAPH_VERSION, "the job graph has the runtime's version");
    return this.nextJob++;
  }

  private register(id: number, job: JobMaster): void {
    this.jobs.set(id, job);
    void job.outputs.released.then(() => this.jobs.delete(id));
  }
}
