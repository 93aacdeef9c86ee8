import { isStreamGraph } from "../../src/planner/job-graph.js";
import { checkAllFinished, PATIENCE_MS, slotsToFit } from "./checkers/fitting-jobs-finish.js";
import { checkAllSlotsFree } from "./checkers/no-slot-given-twice.js";
import { SimulatedJob } from "./world/client.js";
import { Cluster } from "./world/cluster.js";
import { scheduleFaults } from "./world/faults.js";
import { randomBatch, randomStream } from "./world/random-jobs.js";
import { createWorld, type World, world } from "./world/world.js";

export { FAULTS } from "./world/faults.js";

/** Far more than any run takes, unless it goes round in circles without time passing. */
const MAX_STEPS = 300_000;
/** For the answers that are still under way when the last job ends. */
const SETTLING_MS = 10;

/** Runs one seed to its end, or to its first violation. Runs must not overlap. */
export async function simulate(seed: number, isTracing: boolean): Promise<World> {
  const { clock, jobs } = createWorld(seed, isTracing ? [] : null);
  const cluster = populate();
  scheduleFaults(cluster);
  const isBroken = () =>
    world.violation !== null || clock.steps > MAX_STEPS || clock.nowMs > world.calmMs + PATIENCE_MS;
  const all = [...jobs.values()];
  const isBusy = ({ outcome, runs }: SimulatedJob) =>
    outcome === null || runs.some(({ leader, unanswered }) => unanswered.size > 0 && !leader.isDead);
  const crash = (error: unknown) => world.violate("no-internal-error", (error as Error).stack ?? `${error}`);
  process.on("unhandledRejection", crash);
  try {
    await clock.run(() => isBroken() || !all.some(isBusy));
    const endMs = clock.nowMs + SETTLING_MS;
    await clock.run(() => isBroken() || clock.nowMs >= endMs);
    checkAllFinished();
    checkAllSlotsFree(cluster);
  } catch (error) {
    crash(error);
  }
  // Node reports unhandled rejections only between turns of the real event loop.
  await new Promise((resolve) => globalThis.setImmediate(resolve));
  process.off("unhandledRejection", crash);
  return world;
}

/** In half of the runs, the cluster has just the slots that its most demanding job needs. */
function populate(): Cluster {
  const graphs = Array.from({ length: world.pick([1, 1, 2, 2, 3]) }, (_, index) =>
    world.chance(0.5) ? randomBatch(`batch${index}`) : randomStream(`stream${index}`),
  );
  const isEmbedded = world.chance(0.15);
  const cluster = new Cluster(isEmbedded ? { isFixed: true, cores: world.pick([undefined, 1, 2]) } : {});
  // Embedded, a batch may be one slot too wide, and must then be refused.
  const needs = graphs.map(
    (graph) => slotsToFit(graph) - Number(isEmbedded && !isStreamGraph(graph) && world.chance(0.2)),
  );
  let slots = Math.max(1, ...needs) + world.pick([0, 0, 0, 1, 2, 4]);
  world.log(`${slots} slots, ${JSON.stringify(cluster.rules)}`);
  cluster.elect(0);
  for (let index = 0; slots > 0; index++) {
    const own = isEmbedded ? slots : Math.min(slots, world.between(1, 4));
    cluster.startTaskManager(`tm${index}`, own, world.chance(0.85) ? 1 : world.between(1, 200));
    slots -= own;
  }
  for (const graph of graphs) {
    if (world.trace) world.log(JSON.stringify(graph));
    const job = new SimulatedJob(graph, cluster);
    world.jobs.set(graph.name, job);
    job.submitAfter(world.pick([1, 10, world.between(1, 300)]));
  }
  return cluster;
}
