import { withParallelism } from "../../src/planner/stream/with-parallelism.js";
import { startAutoscaler } from "../../src/runtime/autoscaler/autoscaler.js";
import { seededRandom } from "../../src/runtime/scheduler/random.js";
import { plan } from "../stream-planner/plans.js";

const STEP_MS = 500;
const RESTART_MS = 1000;
const PARTITIONS = 32;

/** A source that passes on half of its records to an aggregate: what one task of each takes a second. */
const TASK_RATES = [10_000, 1000];
const SELECTIVITY = 0.5;

export interface Scenario {
  /** Records a second that arrive in the topic. */
  arrivals: (seconds: number) => number;
  /** Arrivals and the tasks' speeds each vary by up to this share, from one step to the next. */
  noise?: number;
  seed?: number;
  settings?: Record<string, string>;
  /** The most tasks of a vertex that the cluster has slots for. */
  slots?: number;
  knowsLag?: boolean;
  startMs?: number;
  policy?;
}

/** The real autoscaler in virtual time, over a model of a job with a queue before it and back pressure inside it. */
export async function simulate(scenario: Scenario) {
  const settings = { "parallelism.default": "1", "job.autoscaler.enabled": "true", ...scenario.settings };
  const { graph } = await plan("SELECT auction, COUNT(*) FROM bids WHERE price > 0 GROUP BY auction", settings);
  return new Simulation(graph, scenario);
}

class Simulation {
  readonly autoscaler;
  readonly warnings: string[] = [];
  readonly rescales: { seconds: number; tasks: number[] }[] = [];
  readonly wants = new Map([0, 1].map((id) => [id, 1]));
  lag = 0;
  /** Of each vertex's fullest task, in the last step. */
  busy = [0, 0];
  private elapsedMs = 0;
  private resumeMs = 0;
  private totals = [];
  private readonly timers = new Set<{ atMs: number; action: () => void }>();
  private readonly random;

  constructor(
    private current,
    private readonly scenario: Scenario,
  ) {
    this.random = seededRandom(scenario.seed ?? 1);
    this.resetTotals();
    const after = (delayMs: number, action: () => void) => {
      const timer = { atMs: this.elapsedMs + delayMs, action };
      this.timers.add(timer);
      return () => void this.timers.delete(timer);
    };
    const job = {
      graph: () => this.current,
      metrics: () => this.metrics(),
      wanted: () => this.wants,
      want: (targets) => this.want(targets),
      warn: (message: string) => void this.warnings.push(message),
    };
    const nowMs = () => (scenario.startMs ?? 0) + this.elapsedMs;
    this.autoscaler = startAutoscaler(job, scenario.policy, { nowMs, after });
  }

  get tasks(): number[] {
    return this.current.vertices.map(({ parallelism }) => parallelism);
  }

  async run(seconds: number): Promise<this> {
    for (const endMs = this.elapsedMs + seconds * 1000; this.elapsedMs < endMs;) {
      this.step();
      for (const timer of [...this.timers])
        if (timer.atMs <= this.elapsedMs && this.timers.delete(timer)) timer.action();
      await new Promise(setImmediate);
    }
    return this;
  }

  private want(targets: ReadonlyMap<number, number>): void {
    for (const [id, tasks] of targets) this.wants.set(id, tasks);
    const granted = [...this.wants.values()].map((tasks) => Math.min(tasks, this.scenario.slots ?? Infinity));
    if (`${granted}` === `${this.tasks}`) return;
    this.current = withParallelism(this.current, new Map(granted.entries()));
    this.rescales.push({ seconds: this.elapsedMs / 1000, tasks: granted });
    this.resumeMs = this.elapsedMs + RESTART_MS;
    this.resetTotals();
  }

  private resetTotals(): void {
    this.totals = [0, 1].map(() => ({ recordsIn: 0, recordsOut: 0, busyMs: 0, backPressuredMs: 0, idleMs: 0 }));
  }

  private step(): void {
    const jitter = () => 1 + (this.scenario.noise ?? 0) * (2 * this.random() - 1);
    const seconds = STEP_MS / 1000;
    this.lag += this.scenario.arrivals(this.elapsedMs / 1000) * seconds * jitter();
    this.elapsedMs += STEP_MS;
    if (this.elapsedMs <= this.resumeMs) return;
    // In records of the source. The task with the most partitions or key groups sets the pace.
    const limits = [PARTITIONS, this.current.keyGroups].map((parts, id) => {
      const evenTasks = parts / Math.ceil(parts / this.tasks[id]);
      return (evenTasks * TASK_RATES[id] * seconds * jitter()) / (id === 0 ? 1 : SELECTIVITY);
    });
    const read = Math.min(this.lag, ...limits);
    this.lag -= read;
    this.busy = limits.map((limit) => read / limit);
    this.totals.forEach((totals, id) => {
      totals.recordsIn += ((id === 0 ? 1 : SELECTIVITY) * read) / this.tasks[id];
      totals.recordsOut += (SELECTIVITY * read) / this.tasks[id];
      totals.busyMs += STEP_MS * this.busy[id];
      totals[id === 0 && this.lag > 0 ? "backPressuredMs" : "idleMs"] += STEP_MS * (1 - this.busy[id]);
    });
  }

  private metrics() {
    return this.tasks.map((parallelism, id) => {
      const task = { ...this.totals[id], attempt: this.rescales.length };
      const subtasks = this.elapsedMs <= this.resumeMs ? [] : Array.from({ length: parallelism }, () => task);
      const lag = id === 0 && this.scenario.knowsLag !== false ? this.lag : null;
      return { id, parallelism, subtasks, lag, splits: id === 0 ? PARTITIONS : null, watermark: null };
    }) as never;
  }
}
