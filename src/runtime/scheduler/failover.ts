import type { ResultGroup, TaskId, Topology } from "./topology.js";

export type RestartRule = "failed-region" | "lost-result" | "consumer" | "full-failover";

export interface FailoverView {
  readonly topology: Topology;
  readonly failedRegion: number;
  readonly lostResults: ReadonlySet<TaskId>;
  /** The region is running or finished. Any other has nothing to undo, and neither have its consumers. */
  hasStarted(region: number): boolean;
}

/** Decides which regions a failure restarts, each with the first rule that took it in. */
export type FailoverStrategy = (view: FailoverView) => Map<number, RestartRule>;

export const FAILOVER_STRATEGIES: Readonly<Record<"region" | "full", FailoverStrategy>> = {
  region: restartAffectedRegions,
  full: restartEverything,
};

/**
 * FLIP-1. Until nothing is added:
 *
 * 1. The failed task's region restarts.
 * 2. If a restarting region needs a lost result, the producer's region restarts.
 * 3. The consumers of a restarting region restart, even finished ones: its new output may be split differently.
 */
function restartAffectedRegions(view: FailoverView): Map<number, RestartRule> {
  const restarts = new Map<number, RestartRule>([[view.failedRegion, "failed-region"]]);
  const restart = (region: number, rule: RestartRule): void => {
    if (!restarts.has(region) && view.hasStarted(region)) restarts.set(region, rule);
  };
  const [readGroups, writtenGroups] = [new Set<ResultGroup>(), new Set<ResultGroup>()];
  // A map's iterator also visits the entries that are added on the way.
  for (const id of restarts.keys()) {
    const region = view.topology.regions[id];
    for (const { producers } of unvisited(region.inputs, readGroups)) {
      for (const producer of producers) if (view.lostResults.has(producer.id)) restart(producer.region, "lost-result");
    }
    const outputs = region.tasks.flatMap((task) => task.outputs);
    for (const { consumers } of unvisited(outputs, writtenGroups)) {
      for (const consumer of consumers) restart(consumer.region, "consumer");
    }
  }
  return restarts;
}

function restartEverything(view: FailoverView): Map<number, RestartRule> {
  const started = view.topology.regions.filter(({ id }) => view.hasStarted(id));
  return new Map(started.map(({ id }) => [id, id === view.failedRegion ? "failed-region" : "full-failover"]));
}

function* unvisited(groups: readonly ResultGroup[], visited: Set<ResultGroup>): Iterable<ResultGroup> {
  for (const group of groups) {
    if (visited.has(group)) continue;
    visited.add(group);
    yield group;
  }
}
