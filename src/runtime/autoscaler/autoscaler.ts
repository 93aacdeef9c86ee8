import { messageOf, SqlError } from "../../common/errors.js";
import { startTimer } from "../../common/timer.js";
import { autoscaler, namesModule } from "../../options/autoscaler-options.js";
import type { Settings } from "../../options/option.js";
import type { StreamJobGraph } from "../../planner/job-graph.js";
import type { VertexMetrics } from "../cluster/stream/stream-metrics.js";
import { decisionFrom, failure } from "./decide.js";
import { LoadWindow } from "./load-window.js";
import { ModulePolicy } from "./module-policy.js";
import type { PolicyInput, RescalingPolicy, ScalingDecision } from "./policy.js";
import { schedulePolicy } from "./schedule-policy.js";
import { UtilizationPolicy } from "./utilization-policy.js";

/** Of each outcome, so that hours of `unchanged` do not push the last rescale out of the record. */
const KEPT_DECISIONS = 100;

/** The stream that is being scaled. */
export interface ScaledJob {
  /** At the parallelism that it runs at. */
  graph(): StreamJobGraph;
  metrics(): readonly VertexMetrics[];
  /** The parallelism that it has declared a need for, by vertex. */
  wanted(): ReadonlyMap<number, number>;
  want(targets: ReadonlyMap<number, number>): void;
  warn(message: string): void;
}

export interface AutoscalerClock {
  /** Milliseconds since 1970. */
  nowMs(): number;
  /** Gives what cancels the action. */
  after(delayMs: number, action: () => void): () => void;
}

const REAL_CLOCK: AutoscalerClock = {
  nowMs: () => Date.now(),
  after(delayMs, action) {
    const timer = startTimer(delayMs, action).unref();
    return () => clearTimeout(timer);
  },
};

/** Gives `null` unless the job's options turn autoscaling on. Throws if they make no sense together. */
export function startAutoscaler(job: ScaledJob, given?: RescalingPolicy, clock = REAL_CLOCK): Autoscaler | null {
  const { settings, context } = job.graph();
  if (!autoscaler.enabled.read(settings)) return null;
  return new Autoscaler(job, given ?? namedPolicy(settings, context.timeZone), clock);
}

function namedPolicy(settings: Settings, timeZone: string): RescalingPolicy {
  const name = autoscaler.policy.read(settings);
  if (namesModule(name)) return new ModulePolicy(name);
  if (name === "utilization") return new UtilizationPolicy(settings);
  if (name === "schedule") return schedulePolicy(settings, timeZone);
  // The job has outlived the client whose object it was.
  return { decide: () => Promise.reject(new SqlError("no client is there to answer for it")) };
}

/** Measures, asks the policy, records what it says and declares its targets. Nothing that a policy does harms the job. */
export class Autoscaler {
  private readonly settings: Settings;
  private readonly window: LoadWindow;
  private readonly record: ScalingDecision[] = [];
  /** Set while the policy is thinking. */
  private question: AbortController | null = null;
  private cancelTick!: () => void;

  constructor(
    private readonly job: ScaledJob,
    private readonly policy: RescalingPolicy,
    private readonly clock: AutoscalerClock,
  ) {
    const settings = (this.settings = job.graph().settings);
    const { minParallelism: min, maxParallelism: max } = autoscaler;
    if (min.read(settings) > max.read(settings))
      throw new SqlError(`Option '${min.key}' must not be above '${max.key}'.`);
    this.window = new LoadWindow(autoscaler.window.read(settings), autoscaler.stabilization.read(settings));
    this.awaitTick();
  }

  /** Oldest first. */
  decisions(): ScalingDecision[] {
    return [...this.record];
  }

  stop(): void {
    const { question } = this;
    this.cancelTick();
    this.question = null;
    question?.abort();
    if (this.policy instanceof ModulePolicy) this.policy.close();
  }

  private awaitTick(): void {
    this.cancelTick = this.clock.after(autoscaler.interval.read(this.settings), () => this.tick());
  }

  private tick(): void {
    this.awaitTick();
    this.window.add(this.clock.nowMs(), this.job.metrics());
    const input = this.question === null ? this.window.input(this.job.graph(), this.job.wanted()) : null;
    if (input !== null) this.ask(input);
  }

  private ask(input: PolicyInput): void {
    const question = (this.question = new AbortController());
    const settle = (decision: ScalingDecision): void => {
      cancelTimeout();
      if (this.question !== question) return;
      this.question = null;
      this.carryOut(decision);
    };
    const timeoutMs = autoscaler.timeout.read(this.settings);
    const cancelTimeout = this.clock.after(timeoutMs, () => {
      settle(failure(input, `it did not answer within ${timeoutMs} ms ('${autoscaler.timeout.key}')`));
      question.abort();
    });
    void this.consult(input, question.signal).then(settle);
  }

  private async consult(input: PolicyInput, signal: AbortSignal): Promise<ScalingDecision> {
    try {
      return decisionFrom(await this.policy.decide(structuredClone(input), signal), input, this.settings);
    } catch (error) {
      return failure(input, messageOf(error));
    }
  }

  private carryOut(decision: ScalingDecision): void {
    const { record, job } = this;
    const { outcome, changes, reason } = decision;
    const alike = record.filter((other) => other.outcome === outcome);
    if (alike.length === KEPT_DECISIONS) record.splice(record.indexOf(alike[0]), 1);
    record.push(decision);
    if (outcome === "failed" && alike.length === 0) job.warn(`${reason} The job keeps its parallelism.`);
    if (outcome === "applied") job.want(new Map(changes.map(({ vertex, to }) => [vertex, to])));
  }
}
