import { expect } from "vitest";
import { ResourceManager } from "../../../src/runtime/cluster/resources/resource-manager.js";
import type { Attempt, JobOutcome, SchedulerEvent } from "../../../src/runtime/scheduler/events.js";
import { seededRandom } from "../../../src/runtime/scheduler/random.js";
import { Scheduler } from "../../../src/runtime/scheduler/scheduler.js";
import { buildTopology, type Task } from "../../../src/runtime/scheduler/topology.js";
import type { NamedShape } from "./shape.js";

/** As an embedded cluster has it. With `cores`, the slots are not a cap that the user chose. */
export function poolOf(slots: number, cores?: number): ResourceManager {
  const pool = new ResourceManager({ isFixed: true, cores });
  pool.addTaskManager("local", slots);
  return pool;
}

export function permutations<T>(items: T[]): T[][] {
  if (items.length <= 1) return [items];
  return items.flatMap((item, index) => permutations(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}

/** A scheduler that a test steps by hand: it says which attempt ends, and how. */
export class SteppedJob {
  nowMs = 0;
  outcome: JobOutcome | undefined;
  /** Each deployed region, as its tasks' names. */
  readonly deployed: string[] = [];
  /** For each failure, the rule by task name. */
  readonly restarts: Record<string, string>[] = [];
  readonly live = new Map<Attempt, { cancelled: boolean }>();
  readonly timers: { atMs: number; timer: number }[] = [];
  readonly topology;
  need = { total: 0, next: 0 };
  private readonly scheduler;
  private readonly events: SchedulerEvent[] = [];

  constructor(
    private readonly job: NamedShape,
    settings = {},
    private readonly pool = poolOf(64),
  ) {
    this.topology = buildTopology(job);
    const environment = { maxSlots: pool.maxSlots, nowMs: () => this.nowMs, random: seededRandom(1) };
    this.scheduler = new Scheduler(this.topology, settings, environment);
    this.send({ kind: "start" });
  }

  nameOf = (task: Task) => `${this.job.names[task.vertex]}${task.subtask}`;

  get running() {
    return [...this.live].filter(([, { cancelled }]) => !cancelled).map(([attempt]) => this.nameOf(attempt.task));
  }

  grant(slots: readonly number[]) {
    this.send({ kind: "slots-granted", slots });
  }

  finish(...names: string[]) {
    for (const name of names) this.end(this.attemptOf(name), { kind: "attempt-finished" });
  }

  fail(name: string, { lost = [] as string[], retryable = true, injected = false } = {}) {
    const lostResults = lost.map((producer) => this.topology.tasks.find((task) => this.nameOf(task) === producer)!.id);
    this.end(this.attemptOf(name), { kind: "attempt-failed", failure: { lostResults, retryable, injected } });
  }

  stopCancelled() {
    for (const [attempt, { cancelled }] of [...this.live])
      if (cancelled) this.end(attempt, { kind: "attempt-cancelled" });
  }

  advance(ms: number) {
    this.nowMs += ms;
    for (const due of this.timers.filter(({ atMs }) => atMs <= this.nowMs)) {
      this.timers.splice(this.timers.indexOf(due), 1);
      this.send({ kind: "timer", timer: due.timer });
    }
  }

  runToEnd() {
    while (this.outcome === undefined) {
      this.stopCancelled();
      this.advance(1000);
      const [attempt] = this.live.keys();
      this.end(attempt, { kind: "attempt-finished" });
    }
    return this.outcome.kind;
  }

  end(attempt: Attempt, event) {
    this.live.delete(attempt);
    this.send({ ...event, attempt: attempt.id });
  }

  send(event: SchedulerEvent) {
    if (this.events.push(event) > 1) return;
    for (; this.events.length > 0; this.events.shift()) {
      for (const command of this.scheduler.handle(this.events[0]))
        this[command.kind === "end" ? "ended" : command.kind](command);
    }
  }

  private attemptOf(name: string) {
    const attempt = [...this.live.keys()].find(({ task }) => this.nameOf(task) === name);
    if (attempt === undefined) throw new Error(`${name} is not running, only ${this.running.join(", ")}`);
    return attempt;
  }

  private declare({ need, returned }) {
    this.need = need;
    this.pool.declare(this, need, returned);
  }

  private deploy({ attempts }: { attempts: Attempt[] }) {
    for (const attempt of attempts) this.live.set(attempt, { cancelled: false });
    const names = attempts.map(({ task }) => this.nameOf(task));
    this.deployed.push(names.sort().join(" "));
  }

  private cancel({ attempts }) {
    for (const attempt of attempts) this.live.get(attempt)!.cancelled = true;
  }

  private "fail-over"({ restarts }) {
    const rules = {};
    for (const [region, rule] of restarts) {
      for (const task of this.topology.regions[region].tasks) rules[this.nameOf(task)] = rule;
    }
    this.restarts.push(rules);
  }

  private "start-timer"({ timer, delayMs }) {
    this.timers.push({ timer, atMs: this.nowMs + delayMs });
  }

  private ended({ outcome }) {
    expect(this.outcome).toBeUndefined();
    expect(this.live.size).toBe(0);
    this.outcome = outcome;
  }
}
