import type { Settings } from "../../../src/options/option.js";
import type { Attempt, Failure, SchedulerCommand, SchedulerEvent } from "../../../src/runtime/scheduler/events.js";
import type { Task, TaskId, Topology } from "../../../src/runtime/scheduler/topology.js";
import { resultPath } from "../world/task.js";
import { world } from "../world/world.js";
import { RegionOracle, type Tasks } from "./region-oracle.js";

/**
 * Watches one scheduler. Each failure must restart exactly what the rules in docs/recovery.md demand, and no task may be
 * cancelled or run again for any other reason. The topology serves only to put names to the scheduler's numbers.
 */
export class OnlyRequiredRegionsRestart {
  private readonly oracle: RegionOracle;
  private readonly job: string;
  private readonly latest = new Map<TaskId, Attempt>();
  /** Running or finished. */
  private started: Tasks = 0;
  private lost: Tasks = 0;
  private isEnding = false;

  constructor(
    private readonly topology: Topology,
    private readonly settings: Settings,
  ) {
    this.job = settings["pipeline.name"];
    const { graph } = world.jobs.get(this.job)!;
    const parallelisms = graph.vertices.map(() => 0);
    for (const { vertex } of topology.tasks) parallelisms[vertex]++;
    this.oracle = new RegionOracle(graph, parallelisms);
  }

  observe(event: SchedulerEvent, commands: readonly SchedulerCommand[]) {
    this.isEnding ||= event.kind === "cancel";
    for (const command of commands) {
      if (command.kind === "deploy") this.deployed(command.attempts);
      if (command.kind === "fail-over") this.failedOver(command, event["failure"]);
      if (command.kind !== "cancel" || this.isEnding) continue;
      const needless = this.setOf(command.attempts.map(({ task }) => task)) & this.started;
      if (needless !== 0) this.violate(`${this.oracle.describe(needless)} were cancelled for no reason`);
    }
  }

  private deployed(attempts: readonly Attempt[]) {
    const { oracle } = this;
    const tasks = this.setOf(attempts.map(({ task }) => task));
    if (tasks !== oracle.over(oracle.regions, oracle.bitOf(attempts[0].task)))
      this.violate(`${oracle.describe(tasks)} is no region`);
    if ((tasks & this.started) !== 0) this.violate(`${oracle.describe(tasks)} ran again for no reason`);
    this.started |= tasks;
    for (const attempt of attempts) this.latest.set(attempt.task.id, attempt);
  }

  private failedOver({ attempt, decision, restarts }: SchedulerCommand & { kind: "fail-over" }, failure: Failure) {
    if (decision.kind === "give-up") return void (this.isEnding = true);
    for (const task of failure.lostResults) this.noteLost(this.latest.get(task)!);
    const expected = this.requiredBy(attempt.task);
    const actual = this.setOf([...restarts.keys()].flatMap((region) => this.topology.regions[region].tasks));
    const { oracle } = this;
    if (actual !== expected) {
      const failed = oracle.describe(oracle.bitOf(attempt.task));
      this.violate(
        `the failure of ${failed} restarted ${oracle.describe(actual)}, and not ${oracle.describe(expected)}`,
      );
    }
    for (const rule of restarts.values()) world.count(`region restarted as ${rule}`);
    this.started &= ~actual;
    this.lost &= ~actual;
  }

  private noteLost({ id, slot, task }: Attempt) {
    const result = world.results.get(resultPath(world.clock.current.name, this.job, { slot, attempt: id }));
    const bit = this.oracle.bitOf(task);
    if (!result?.isLost && !result?.holder.isGone)
      this.violate(`no fault took the result of ${this.oracle.describe(bit)}`);
    this.lost |= bit;
  }

  private requiredBy(failed: Task): Tasks {
    const { oracle, started, lost } = this;
    if (this.settings["jobmanager.execution.failover-strategy"] === "full") return started;
    let [before, tasks] = [0, oracle.bitOf(failed)];
    while (tasks !== before) {
      before = tasks;
      tasks |= oracle.over(oracle.regions, tasks);
      tasks |= oracle.over(oracle.producers, tasks) & lost;
      tasks |= oracle.over(oracle.consumers, tasks) & started;
    }
    return tasks;
  }

  private setOf(tasks: readonly Task[]): Tasks {
    return tasks.reduce((set, task) => set | this.oracle.bitOf(task), 0);
  }

  private violate(message: string) {
    world.violate("only-required-regions-restart", `In ${this.job}, ${message}.`);
  }
}
