import { required } from "../../../common/assert.js";
import { CancelledError, messageOf } from "../../../common/errors.js";
import { chaos, CHECKPOINT_STEPS, type CheckpointStep, stopSilenceTimeout } from "../../../options/runtime-options.js";
import type { StreamJobGraph } from "../../../planner/job-graph.js";
import { type Autoscaler, type ScaledJob, startAutoscaler } from "../../autoscaler/autoscaler.js";
import type { ScalingDecision } from "../../autoscaler/policy.js";
import type { Attempt } from "../../scheduler/events.js";
import { seededRandom } from "../../scheduler/random.js";
import { createRestartStrategy, rideOutOutages } from "../../scheduler/restart-strategy.js";
import type { StreamCommand } from "../../tasks/stream/stream-protocol.js";
import { Chaos } from "../chaos.js";
import type { RunningStream, StreamResult, StreamSubmission } from "../cluster.js";
import { notify, withoutRepeats } from "../listeners.js";
import type { CheckpointReport, JobReport, StreamProgress } from "../report.js";
import type { CheckpointHistory, Requirements, RescaleRecord, StreamStatus } from "../stream-controls.js";
import { checkpointError, savepointError, SavepointRequest } from "./checkpoint-requests.js";
import { ClientRows } from "./client-rows.js";
import { NullTimes } from "./null-times.js";
import { SilenceWatch } from "./silence-watch.js";
import { type CheckpointHost, StreamCheckpoints } from "./stream-checkpoints.js";
import { StreamLayout } from "./stream-layout.js";
import type { VertexMetrics } from "./stream-metrics.js";
import { StreamMonitor } from "./stream-monitor.js";
import type { StreamServices } from "./stream-run.js";
import { StreamScaling } from "./stream-scaling.js";

const PROGRESS_MS = 200;
/** How long a job that is stopping keeps trying a sink that fails. */
const STOPPING_MS = 10_000;

type Verdict = { readonly outcome: StreamResult["kind"] } | { readonly error: unknown };

/** One stream from its submission to its end. Its checkpoints, sinks and client stay the same through every rescale. */
export class StreamJob implements RunningStream, CheckpointHost {
  readonly result: Promise<StreamResult>;
  readonly batches = new ClientRows();
  readonly warn: (message: string) => void;
  private readonly checkpoints: StreamCheckpoints;
  private readonly monitor: StreamMonitor;
  private readonly scaling: StreamScaling;
  private readonly autoscaler: Autoscaler | null;
  /** The first to be known stands, whatever becomes of the tasks. */
  private verdict: Verdict | undefined;
  private onVerdict: (() => void) | undefined;
  private stopped: Promise<void> | undefined;
  private ending: Pick<JobReport, "state" | "error" | "durationMs"> | undefined;
  private fatalStep: CheckpointStep | undefined;
  /** From when the job is asked to stop, which a stuck task would put off for ever. */
  private silence: SilenceWatch | undefined;
  private readonly nullTimes = new NullTimes();
  private announced = "";

  /** Throws if the job cannot start. Otherwise it does so once the caller has returned. */
  constructor(
    private readonly graph: StreamJobGraph,
    private readonly submission: StreamSubmission,
    services: StreamServices,
  ) {
    const warn = (this.warn = withoutRepeats(submission.onWarning));
    const layout = new StreamLayout(graph);
    const checkpoints = (this.checkpoints = new StreamCheckpoints(layout, submission, this));
    const monitor = (this.monitor = new StreamMonitor(layout));
    const unlessSet = checkpoints.folder === null ? undefined : rideOutOutages(() => checkpoints.completed);
    this.scaling = new StreamScaling(graph, {
      services,
      submission: { ...submission, onWarning: warn },
      requirements: submission.requirements,
      checkpoints,
      monitor,
      rows: this.batches,
      nullTimes: this.nullTimes,
      strategy: createRestartStrategy(graph.settings, Math.random, unlessSet),
      chaos: Chaos.of(graph.settings),
      doom: () => this.doom(),
      fail: (error) => this.verdict ?? this.fail(error),
      warn,
    });
    this.autoscaler = startAutoscaler(this.asScaledJob(), submission.policy);
    this.result = Promise.resolve().then(() => this.run());
  }

  stop(): void {
    this.silence ??= new SilenceWatch(stopSilenceTimeout.read(this.graph.settings));
    this.stopPatiently();
  }

  private stopPatiently(): void {
    this.batches.unblock();
    this.checkpoints.committer.hurry(STOPPING_MS);
    this.checkpoints.dispatch({ kind: "stop" });
  }

  async stopWithSavepoint({ directory, drain }: { directory?: string; drain?: boolean } = {}): Promise<string> {
    this.expectSlots(savepointError);
    const request = new SavepointRequest(this.graph, directory);
    // First, since a stop cannot be taken back and a job without checkpoints would lose its state.
    await request.tryFolder();
    const path = this.checkpoints.savepointAtEnd(request);
    if (drain) {
      this.batches.unblock();
      this.checkpoints.drain();
    } else {
      this.stopPatiently();
    }
    await Promise.allSettled([path, this.result]);
    return path;
  }

  async savepoint(directory?: string): Promise<string> {
    this.expectSlots(savepointError);
    return this.checkpoints.savepoint(directory);
  }

  async checkpoint(): Promise<CheckpointReport> {
    this.expectSlots(checkpointError);
    return this.checkpoints.checkpoint();
  }

  cancel(): void {
    this.fail(new CancelledError());
  }

  currentGraph(): StreamJobGraph {
    return this.scaling.graph;
  }

  status(): StreamStatus {
    return this.scaling.status();
  }

  requirements(): Requirements {
    return this.scaling.requirements;
  }

  setRequirements(requirements: Requirements, reason = "the requirements were changed"): void {
    this.scaling.require(requirements, reason);
  }

  rescales(): readonly RescaleRecord[] {
    return [...this.scaling.history.rescales];
  }

  metrics(): readonly VertexMetrics[] {
    return this.monitor.metrics();
  }

  scalingDecisions(): readonly ScalingDecision[] {
    return this.autoscaler?.decisions() ?? [];
  }

  checkpointHistory(): CheckpointHistory {
    return this.checkpoints.log.history();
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
    const ending = this.ending ?? { state: "RUNNING", durationMs: this.scaling.history.nowMs };
    return {
      ...this.scaling.report(),
      error: undefined,
      ...ending,
      stream: this.progress(),
      rescales: this.rescales(),
      scalingDecisions: this.autoscaler?.decisions(),
    };
  }

  reach(step: CheckpointStep): void {
    if (step === this.fatalStep) process.kill(process.pid, "SIGKILL");
  }

  send(attempt: Attempt, command: StreamCommand): void {
    this.scaling.run?.send(attempt, command);
  }

  isCurrent(attempt: Attempt): boolean {
    return this.scaling.run?.master.isCurrent(attempt) === true;
  }

  suspend(isOrderly: boolean): void {
    this.scaling.run?.close(isOrderly);
  }

  end(outcome: StreamResult["kind"], isOrderly: boolean): void {
    this.decide({ outcome }, isOrderly);
  }

  fail(error: unknown): void {
    if (this.ending !== undefined) return;
    this.checkpoints.committer.hurry(0);
    this.decide({ error: this.nullTimes.explain(error) }, false);
  }

  private decide(verdict: Verdict, isOrderly: boolean): void {
    this.verdict ??= verdict;
    this.stopped ??= this.scaling.close();
    this.scaling.run?.close(isOrderly);
    this.onVerdict?.();
  }

  /** Whatever waited for a job that has no slots might wait for ever. */
  private expectSlots(errorOf: (reason: string) => Error): void {
    const { phase, waitingFor } = this.status();
    if (phase === "waiting" && waitingFor !== null) throw errorOf("the job is waiting for slots");
  }

  private doom(): void {
    const seed = chaos.seed.read(this.graph.settings);
    const random = seed === undefined ? Math.random : seededRandom(seed + 1);
    this.fatalStep ??=
      chaos.step.read(this.graph.settings) ?? CHECKPOINT_STEPS[Math.floor(random() * CHECKPOINT_STEPS.length)];
  }

  private async run(): Promise<StreamResult> {
    const { checkpoints, submission, scaling } = this;
    const ticker = setInterval(() => this.watch(), PROGRESS_MS);
    checkpoints.begin();
    if (checkpoints.latest?.metadata.isFinished && submission.checkpoints?.resumesFrom?.kind === "checkpoint") {
      this.end("finished", false);
    }
    if (this.verdict === undefined) {
      const decided = new Promise<void>((resolve) => (this.onVerdict = resolve));
      scaling.start();
      await decided;
    }
    this.autoscaler?.stop();
    await this.stopped;
    try {
      const result = await this.conclude();
      this.ending = { state: result.kind === "finished" ? "FINISHED" : "STOPPED", durationMs: scaling.history.nowMs };
      return result;
    } catch (error) {
      const durationMs = scaling.history.nowMs;
      this.ending =
        error instanceof CancelledError
          ? { state: "CANCELED", durationMs }
          : { state: "FAILED", error: messageOf(error), durationMs };
      throw error;
    } finally {
      clearInterval(ticker);
      this.announce();
      this.batches.end();
    }
  }

  private asScaledJob(): ScaledJob {
    return {
      graph: () => this.currentGraph(),
      metrics: () => this.monitor.metrics(),
      wanted: () => new Map([...this.requirements()].map(([id, { upperBound }]) => [id, upperBound])),
      want: (targets) => this.want(targets),
      warn: (message) => this.warn(message),
    };
  }

  private want(targets: ReadonlyMap<number, number>): void {
    const changes = [...targets].map(([id, upperBound]) => {
      const lowerBound = Math.min(upperBound, required(this.requirements(), id).lowerBound);
      return [id, { lowerBound, upperBound }] as const;
    });
    try {
      this.setRequirements(new Map(changes), "the autoscaler asked for it");
    } catch (error) {
      if (this.verdict === undefined) this.warn(`The autoscaler's decision is not followed. ${messageOf(error)}`);
    }
  }

  private async conclude(): Promise<StreamResult> {
    const { checkpoints } = this;
    const verdict = this.verdict!;
    checkpoints.committer.hurry(STOPPING_MS);
    const leftOver = await checkpoints.close("outcome" in verdict);
    if ("error" in verdict) {
      if (leftOver !== undefined && leftOver.error !== verdict.error) this.warn(messageOf(leftOver.error));
      throw verdict.error;
    }
    if (leftOver?.isOutputOwed) throw leftOver.error;
    if (leftOver !== undefined) this.warn(messageOf(leftOver.error));
    return { kind: verdict.outcome, checkpoint: checkpoints.folder && (checkpoints.latest?.path ?? null) };
  }

  private watch(): void {
    if (this.verdict === undefined && this.silence?.step(PROGRESS_MS, this.monitor.latestReports())) {
      this.warn(
        `A task does not respond, so the stream is cancelled without a last checkpoint. See '${stopSilenceTimeout.key}'.`,
      );
      this.cancel();
    }
    const shortage = this.scaling.warning;
    if (shortage !== null) this.warn(shortage);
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
