import { randomBytes } from "node:crypto";
import { CancelledError, JobError } from "../../common/errors.js";
import { autoscaler } from "../../options/autoscaler-options.js";
import type { Settings } from "../../options/option.js";
import { jobStore } from "../../options/server-options.js";
import { conceal } from "../../options/variables.js";
import { PolicyRelay } from "../../runtime/autoscaler/policy-relay.js";
import type { Cluster } from "../../runtime/cluster/cluster.js";
import { HttpError } from "../http-error.js";
import type { Log } from "../rest-server.js";
import { KeptBounds } from "./kept-bounds.js";
import { type JobEnding, RegisteredJob } from "./registered-job.js";

/** Whoever submits a job. */
export interface JobOrigin {
  /** Unless set, a random one. If a job with this id is expected, the submission becomes that job. */
  readonly id?: string;
  /** Throws if a stream must not run with these options. */
  vet?(settings: Settings): void;
  /** Called for a stream that takes checkpoints, before anyone hears of it. If this rejects, the job is cancelled. */
  keep?(job: RegisteredJob): Promise<void>;
  onJob?(job: RegisteredJob): void;
}

/** Gives ids to the jobs of any cluster, bounds their number, and remembers the latest that have ended. */
export class JobRegistry {
  /** Since the start, including those that are no longer remembered. */
  readonly endings: Record<JobEnding["state"], number> = { FINISHED: 0, FAILED: 0, CANCELED: 0, SUSPENDED: 0 };
  private readonly active = new Map<string, RegisteredJob>();
  private readonly history = new Map<string, RegisteredJob>();
  private readonly maxActive: number;
  private readonly maxEnded: number;
  /** Streams that are being submitted. */
  private starting = 0;
  private isClosed = false;

  constructor(
    private readonly cluster: Cluster,
    settings: Settings,
    private readonly log: Log,
  ) {
    this.maxActive = jobStore.maxActive.read(settings);
    this.maxEnded = jobStore.maxEnded.read(settings);
  }

  /** The newest first. */
  jobs(): RegisteredJob[] {
    return [...this.history.values(), ...this.active.values()].reverse().sort((a, b) => b.startMs - a.startMs);
  }

  activeJobs(): RegisteredJob[] {
    return [...this.active.values()];
  }

  find(id: string): RegisteredJob {
    const job = this.active.get(id) ?? this.history.get(id);
    if (job === undefined) throw new HttpError(404, `There is no job ${id}. \`weir list\` shows those that there are.`);
    return job;
  }

  /** Lists a job, which may be yet to be submitted. */
  add(job: RegisteredJob): void {
    this.active.set(job.id, job);
    void job.ended.then(() => {
      const { state, error } = job.ending!;
      this.active.delete(job.id);
      this.history.set(job.id, job);
      if (this.history.size > this.maxEnded) this.history.delete(this.history.keys().next().value!);
      this.endings[state]++;
      this.log(`Job ${job.id} is ${state}${error === undefined ? "." : `: ${error.message}`}`);
    });
  }

  /** Runs a statement, whose job is listed. A batch has not finished before its statement has committed the output. */
  run<T>(origin: JobOrigin, statement: (cluster: Cluster) => Promise<T>): Promise<T> {
    const outcome: Promise<T> = statement(this.clusterFor(origin, () => outcome));
    return outcome;
  }

  /** Ends every job, and takes no more. */
  async suspend(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.active.values()].reverse().map((job) => job.suspend()));
  }

  private clusterFor(origin: JobOrigin, outcome: () => Promise<unknown>): Cluster {
    return {
      submit: (graph, submission) => {
        const job = this.admit(origin, graph.name);
        const running = this.cluster.submit(graph, submission);
        job.follow(running, graph, Promise.resolve().then(outcome));
        this.announce(job, origin);
        return running;
      },
      submitStream: async (graph, submission = {}) => {
        origin.vet?.(graph.settings);
        const job = this.admit(origin, graph.name);
        const onWarning = (message: string): void => {
          if (job.outlivesClient) this.log(`Job ${job.id} warns: ${conceal(message)}`);
          submission.onWarning?.(message);
        };
        if (autoscaler.policy.read(graph.settings) === "client") job.relay = new PolicyRelay();
        const policy = submission.policy ?? job.relay;
        this.starting++;
        try {
          if (submission.checkpoints?.directory) job.keptBounds = new KeptBounds(submission.checkpoints, job.id, graph);
          const requirements = await job.keptBounds?.load(onWarning);
          const running = await this.cluster.submitStream(graph, { ...submission, policy, onWarning, requirements });
          const kept = Promise.resolve().then(() =>
            submission.checkpoints?.directory ? origin.keep?.(job) : undefined,
          );
          job.follow(running, graph, kept);
          await kept.catch(async (error: unknown) => {
            running.cancel();
            await job.ended;
            throw error;
          });
          this.announce(job, origin);
          return running;
        } finally {
          this.starting--;
        }
      },
      close: () => Promise.resolve(),
    };
  }

  private admit({ id = randomBytes(16).toString("hex") }: JobOrigin, name: string): RegisteredJob {
    if (this.isClosed || this.history.has(id)) throw new CancelledError();
    const expected = this.active.get(id);
    if (expected !== undefined) return expected;
    if (this.active.size + this.starting < this.maxActive) return new RegisteredJob(id, conceal(name));
    throw new JobError(
      `The job manager has as many running and waiting jobs as '${jobStore.maxActive.key}' allows ` +
        `(${this.maxActive}). Try again when one has ended.`,
    );
  }

  private announce(job: RegisteredJob, origin: JobOrigin): void {
    if (!this.active.has(job.id) && !this.history.has(job.id)) this.add(job);
    this.log(`Job ${job.id} has started: ${job.name}`);
    origin.onJob?.(job);
    if (this.isClosed) void job.suspend();
  }
}
