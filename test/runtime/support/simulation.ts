import { expect } from "vitest";
import type { JobShape } from "../../../src/planner/regions.js";
import { ResourceManager } from "../../../src/runtime/cluster/resources/resource-manager.js";
import type { Attempt, JobOutcome, SchedulerEvent } from "../../../src/runtime/scheduler/events.js";
import { seededRandom } from "../../../src/runtime/scheduler/random.js";
import { Scheduler } from "../../../src/runtime/scheduler/scheduler.js";
import { buildTopology, type Task } from "../../../src/runtime/scheduler/topology.js";

export type NamedShape = JobShape & { names: string[] };

/** `shape({ a: 2, b: 1 }, ["a blocking gather b"])`. A vertex is its parallelism, or that and its sharing group. */
export function shape(vertices: Record<string, number | [number, string]>, edges: string[]): NamedShape {
  const names = Object.keys(vertices);
  return {
    names,
    vertices: Object.values(vertices).map((vertex, id) => {
      const [parallelism, slotSharingGroup] = typeof vertex === "number" ? [vertex, "default"] : vertex;
      return { id, parallelism, slotSharingGroup };
    }),
    edges: edges.map((edge, id) => {
      const [from, exchange, kind, to] = edge.split(" ");
      return { id, from: names.indexOf(from), to: names.indexOf(to), exchange, distribution: { kind } } as never;
    }),
  };
}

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

/**
 * Stands in for the job master and the threads: a test says which attempt ends, and how. It keeps its own books, and
 * checks every command against them.
 */
export class SimulatedJob {
  nowMs = 0;
  outcome: JobOutcome | undefined;
  /** Each deployed region, as its tasks' names. */
  readonly deployed: string[] = [];
  /** For each failure, the rule by task name. */
  readonly restarts: Record<string, string>[] = [];
  readonly live = new Map<Attempt, { cancelled: boolean; awaited: Set<number> }>();
  readonly timers: { atMs: number; timer: number }[] = [];
  readonly topology;
  /** The attempt whose output counts, by task. */
  readonly results = new Map<Task, Attempt>();
  /** The attempts whose output each attempt was given. */
  readonly lineage = new Map<Attempt, Attempt[]>();
  need = { total: 0, next: 0 };
  private readonly scheduler;
  private readonly events: SchedulerEvent[] = [];

  constructor(
    private readonly job: NamedShape,
    settings = {},
    private readonly pool = poolOf(64),
    private readonly busySlots = new Map<number, unknown>(),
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
      const [attempt] = [...this.live].find(([, { awaited }]) => awaited.size === 0)!;
      this.end(attempt, { kind: "attempt-finished" });
    }
    return this.outcome.kind;
  }

  end(attempt: Attempt, event) {
    if (event.kind === "attempt-finished" && !this.live.get(attempt)!.cancelled)
      this.results.set(attempt.task, attempt);
    this.live.delete(attempt);
    if (![...this.live.keys()].some(({ slot }) => slot === attempt.slot)) this.busySlots.delete(attempt.slot);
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
    const { region } = attempts[0].task;
    expect(attempts.map(({ task }) => task)).toHaveLength(this.topology.regions[region].tasks.length);
    expect([...this.live.keys()].filter(({ task }) => task.region === region).length).toBe(0);
    for (const slot of new Set(attempts.map((attempt) => attempt.slot))) {
      expect(this.busySlots.has(slot)).toBe(false);
      expect(slot).toBeLessThan(this.pool.maxSlots);
      this.busySlots.set(slot, this);
    }
    for (const attempt of attempts) {
      const awaited = new Set<number>();
      this.live.set(attempt, { cancelled: false, awaited });
      this.lineage.set(attempt, []);
      for (const group of attempt.task.inputs) {
        if (group.producers.some((producer) => producer.region === region)) awaited.add(group.id);
        else this.give(attempt, group.producers);
        expect(group.producers.every((producer) => producer.region === region || this.results.has(producer))).toBe(
          true,
        );
      }
    }
    this.deployed.push(
      attempts
        .map(({ task }) => this.nameOf(task))
        .sort()
        .join(" "),
    );
  }

  private deliver({ group, attempts }) {
    for (const attempt of attempts) {
      expect(this.live.get(attempt)!.awaited.delete(group.id)).toBe(true);
      this.give(attempt, group.producers);
    }
  }

  private give(attempt: Attempt, producers: readonly Task[]) {
    expect(producers.every((producer) => this.results.has(producer))).toBe(true);
    this.lineage.get(attempt)!.push(...producers.map((producer) => this.results.get(producer)!));
  }

  private cancel({ attempts }) {
    for (const attempt of attempts) this.live.get(attempt)!.cancelled = true;
  }

  private "fail-over"({ restarts }) {
    const rules = {};
    for (const [region, rule] of restarts) {
      for (const task of this.topology.regions[region].tasks) {
        rules[this.nameOf(task)] = rule;
        this.results.delete(task);
      }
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
