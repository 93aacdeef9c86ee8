import { CancelledError, messageOf } from "../../../common/errors.js";
import { chaos, CHECKPOINT_STEPS, type CheckpointStep } from "../../../options/runtime-options.js";
import type { StreamJobGraph } from "../../../planner/job-graph.js";
import type { Attempt } from "../../scheduler/events.js";
import { seededRandom } from "../../scheduler/random.js";
import { type RestartStrategy, rideOutOutages } from "../../scheduler/restart-strategy.js";
import type { StreamCommand, StreamNotice } from "../../tasks/stream/stream-protocol.js";
import type { RunningStream, StreamResult, StreamSubmission } from "../cluster.js";
import { JobMaster, type JobServices, notify, type StreamSupervisor } from "../job-master.js";
import type { JobReport, StreamProgress } from "../report.js";
import { ClientRows } from "./client-rows.js";
import { ReservedSlots } from "./reserved-slots.js";
import { type CheckpointHost, StreamCheckpoints } from "./stream-checkpoints.js";
import { StreamLayout } from "./stream-layout.js";
import { StreamMonitor } from "./stream-monitor.js";

const PROGRESS_MS = 200;
/** How long a job that is stopping keeps trying a sink that fails. */
const STOPPING_MS = 10_000;

/** Runs one stream: a job master runs its tasks, and this adds checkpoints, the client's rows and the rules for restarts. */
export class StreamJob implements RunningStream, StreamSupervisor, CheckpointHost {
  readonly result: Promise<StreamResult>;
  readonly batches = new ClientRows();
  readonly master: JobMaster;
  readonly defaultStrategy: RestartStrategy | undefined;
  private readonly layout: StreamLayout;
  private readonly slots: ReservedSlots;
  private readonly checkpoints: StreamCheckpoints;
  private readonly monitor: StreamMonitor;
  /** By region, why it can no longer restart. */
  private readonly objections = new Map<number, string>();
  /** The first of these to be known stands, whatever becomes of the tasks. */
  private verdict: { readonly outcome: StreamResult["kind"] } | { readonly error: unknown } | undefined;
  private ending: Pick<JobReport, "state" | "error"> = { state: "RUNNING" };
  private fatalStep: CheckpointStep | undefined;
  private announced = "";

  /** Throws if the job cannot start. Otherwise it does so once the caller has returned. */
  constructor(
    id: number,
    private readonly graph: StreamJobGraph,
    private readonly submission: StreamSubmission,
    private readonly services: JobServices,
  ) {
    const layout = (this.layout = new StreamLayout(graph));
    this.slots = new ReservedSlots(services.slots, layout.slots, (message) => this.warn(message));
    this.checkpoints = new StreamCheckpoints(layout, submission, this);
    this.monitor = new StreamMonitor(layout);
    this.defaultStrategy =
      this.checkpoints.folder === null ? undefined : rideOutOutages(() => this.completedCheckpoints);
    for (const task of layout.tasks) {
      const { input } = layout.vertexOf(task);
      if (input.kind !== "stream-source" || input.replayable) continue;
      this.objections.set(task.region, `'${input.identity.uid}' cannot be read again`);
    }
    this.master = new JobMaster(id, graph, submission, { ...services, slots: this.slots }, layout.topology, this);
    this.result = Promise.resolve().then(() => this.run());
  }

  get completedCheckpoints(): number {
    return this.checkpoints.completed;
  }

  stop(): void {
    this.batches.unblock();
    this.checkpoints.committer.hurry(STOPPING_MS);
    this.checkpoints.dispatch({ kind: "stop" });
  }

  savepoint(directory?: string): Promise<string> {
    return this.checkpoints.savepoint(directory);
  }

  cancel(): void {
    this.fail(new CancelledError());
  }

  progress(): StreamProgress {
    const { completed, aborted, latestReport } = this.checkpoints;
    const checkpoints = {
      completedCheckpoints: completed,
      abortedCheckpoints: aborted,
      latestCheckpoint: latestReport,
    };
    return { ...this.monitor.totals(), ...checkpoints };
  }

  report(): JobReport {
    return {
      ...this.master.report(),
      error: undefined,
      ...this.ending,
      slotsNeeded: this.slots.maxSlots,
      stream: this.progress(),
    };
  }

  objectionTo(region: number): string | undefined {
    return this.verdict === undefined ? this.objections.get(region) : "it was ending anyway";
  }

  deployed(attempts: readonly Attempt[]): void {
    if (this.layout.has(attempts[0].task)) this.checkpoints.deployed(attempts);
  }

  restarting(regions: readonly number[]): void {
    this.checkpoints.restarting(regions.flatMap((region) => this.layout.tasksOf(region)).map(({ id }) => id));
  }

  notice(attempt: Attempt, notice: StreamNotice): void {
    const { task } = attempt;
    if (notice.kind === "figures") return this.monitor.note(attempt, notice.figures);
    if (!this.isCurrent(attempt)) return;
    switch (notice.kind) {
      case "rows":
        this.objections.set(task.region, "its rows have been delivered, and a restart would repeat them");
        return this.batches.push(notice.frame, (feedback) => this.send(attempt, feedback));
      case "about-to-write":
        if (this.checkpoints.folder === null) {
          const reason =
            "it has written output, which a restart would repeat. Set 'execution.checkpointing.dir' to recover";
          this.objections.set(task.region, reason);
        }
        return this.send(attempt, { kind: "may-write" });
      case "drained":
        return this.checkpoints.dispatch({ kind: "drained", task: task.id });
      case "acknowledged":
        return this.checkpoints.acknowledged(task, notice);
    }
  }

  doom(): void {
    const seed = chaos.seed.read(this.graph.settings);
    const random = seed === undefined ? Math.random : seededRandom(seed + 1);
    this.fatalStep ??=
      chaos.step.read(this.graph.settings) ?? CHECKPOINT_STEPS[Math.floor(random() * CHECKPOINT_STEPS.length)];
  }

  reach(step: CheckpointStep): void {
    if (step === this.fatalStep) process.kill(process.pid, "SIGKILL");
  }

  send(attempt: Attempt, command: StreamCommand): void {
    if (this.isCurrent(attempt))
      this.services.send({ kind: "stream-command", slot: attempt.slot, attempt: attempt.id, command });
  }

  isCurrent(attempt: Attempt): boolean {
    return this.master.isCurrent(attempt);
  }

  warn(message: string): void {
    this.master.warn(message);
  }

  end(outcome: StreamResult["kind"], isOrderly: boolean): void {
    this.verdict ??= { outcome };
    if (isOrderly) this.checkpoints.broadcast({ kind: "close" });
    else this.master.cancel();
  }

  fail(error: unknown): void {
    if (this.ending.state !== "RUNNING") return;
    this.verdict ??= { error };
    this.checkpoints.committer.hurry(0);
    this.master.cancel();
  }

  private async run(): Promise<StreamResult> {
    const { master, checkpoints, submission } = this;
    const ticker = setInterval(() => this.watch(), PROGRESS_MS);
    checkpoints.begin();
    if (checkpoints.latest?.metadata.isFinished && submission.checkpoints?.resumesFrom?.kind === "checkpoint") {
      this.end("finished", false);
    }
    if (this.verdict === undefined) {
      master.start();
      this.slots.reserve();
    }
    await master.result.catch((error: unknown) => this.verdict ?? this.fail(error));
    this.slots.release();
    try {
      return await this.conclude();
    } catch (error) {
      this.ending =
        error instanceof CancelledError ? { state: "CANCELED" } : { state: "FAILED", error: messageOf(error) };
      throw error;
    } finally {
      clearInterval(ticker);
      this.announce();
      this.batches.end();
    }
  }

  private async conclude(): Promise<StreamResult> {
    const { checkpoints } = this;
    const verdict = this.verdict!;
    checkpoints.committer.hurry(STOPPING_MS);
    const leftOver = await checkpoints.close();
    if ("error" in verdict) {
      if (leftOver !== undefined && leftOver.error !== verdict.error) this.warn(messageOf(leftOver.error));
      throw verdict.error;
    }
    if (leftOver?.isOutputOwed) throw leftOver.error;
    if (leftOver !== undefined) this.warn(messageOf(leftOver.error));
    this.ending = { state: verdict.outcome === "finished" ? "FINISHED" : "STOPPED" };
    return { kind: verdict.outcome, checkpoint: checkpoints.folder && (checkpoints.latest?.path ?? null) };
  }

  private watch(): void {
    for (const warning of this.monitor.stuckWatermarks(performance.now())) this.warn(warning);
    this.announce();
  }

  private announce(): void {
    const progress = this.progress();
    const summary = JSON.stringify(progress);
    if (summary !== this.announced) notify(this.submission.onStreamProgress, progress);
    this.announced = summary;
  }
}
