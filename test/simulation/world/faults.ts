import { isStreamVertex } from "../../../src/planner/job-graph.js";
import type { RunningStream } from "../../../src/runtime/cluster/cluster.js";
import type { Run } from "./client.js";
import type { Cluster } from "./cluster.js";
import { MAX_PARALLELISM } from "./random-jobs.js";
import type { SimulatedTaskManager } from "./task-manager.js";
import { world } from "./world.js";

/** Faults that get a chance with each message, request or step of a task, and how likely they are at most. */
const RATES = {
  "late message": 0.03,
  "repeated message": 0.04,
  "stalled task": 0.03,
  "slow request": 0.05,
  "declined checkpoint": 0.05,
  "failed storage write": 0.03,
  "failed commit": 0.3,
  "failed discard": 0.2,
};

export type FaultKind = keyof typeof RATES;

/** Gives each way in which it could strike now. */
type Blow = (cluster: Cluster) => (() => void)[];

const ofTaskManagers =
  (strike: (taskManager: SimulatedTaskManager) => void): Blow =>
  ({ taskManagers, rules }) =>
    rules.isFixed ? [] : [...taskManagers].map((taskManager) => () => strike(taskManager));

const runs = () => [...world.jobs.values()].flatMap(({ run }) => run ?? []);

/** A person's request is carried out inside the job manager. */
const ofStreams =
  (ask: (stream: RunningStream, run: Run) => void): Blow =>
  () =>
    runs()
      .filter(({ stream }) => stream !== undefined && stream.status().phase !== "ended")
      .map((run) => () => world.clock.after(0, () => ask(run.stream!, run), run.leader));

const tasksOf = ({ taskManagers }: Cluster) => [...taskManagers].flatMap(({ tasks }) => [...tasks]);

const BLOWS: Record<string, Blow> = {
  "failed task": (cluster) => tasksOf(cluster).map((task) => () => task.after(0, () => task.fail("task", "It threw."))),
  "dead thread": (cluster) =>
    tasksOf(cluster).map(({ host, descriptor }) => () => {
      for (const task of host.tasksIn(descriptor.slot)) task.after(0, () => task.fail("slot", "Its thread died."));
    }),
  "lost result": () =>
    [...world.results.values()]
      .filter(({ holder, job, isLost, isDeleted }) => !isLost && !isDeleted && !holder.isGone && holder.jobs.has(job))
      .map((result) => () => (result.isLost = true)),
  "killed task manager": ofTaskManagers((taskManager) => {
    // If its machine went with it, only the heartbeats tell.
    taskManager.socket.peer.isCut ||= world.chance(0.3);
    taskManager.die(world.between(5, 500));
  }),
  "paused task manager": ofTaskManagers((taskManager) => {
    taskManager.pausedUntilMs = world.clock.nowMs + world.between(50, 900);
  }),
  "reset connection": ofTaskManagers(({ socket }) => socket.reset()),
  "cut connection": ofTaskManagers(({ socket }) => {
    for (const end of world.pick([[socket], [socket.peer], [socket, socket.peer]])) end.isCut = true;
  }),
  "added task manager": (cluster) =>
    cluster.rules.isFixed ? [] : [() => cluster.startTaskManager(`new${world.uniqueNumber()}`, world.between(1, 3), 0)],
  "killed job manager": (cluster) => (cluster.leader === null ? [] : [() => killLeader(cluster)]),
  "paused job manager": (cluster) =>
    cluster.leader === null || cluster.rules.isFixed ? [] : [() => pauseLeader(cluster)],
  "new bounds": ofStreams(changeBounds),
  savepoint: ofStreams((stream, run) => expectAnswer(run, "savepoint", stream.savepoint())),
  "checkpoint request": ofStreams((stream, run) => expectAnswer(run, "checkpoint", stream.checkpoint())),
  stop: ofStreams((stream, run) => {
    run.isStopped = true;
    if (world.chance(0.7)) stream.stop();
    else expectAnswer(run, "stop with a savepoint", stream.stopWithSavepoint());
  }),
  cancellation: () =>
    runs()
      .filter((run) => run.job ?? run.stream)
      .map((run) => () => {
        run.isCancelled = true;
        world.clock.after(0, () => (run.job ?? run.stream)!.cancel(), run.leader);
      }),
};

export const FAULTS = [...Object.keys(RATES), ...Object.keys(BLOWS), "lost message"];

/** Each run has only some kinds of fault, so that the rare mixtures are not drowned by the common ones. */
export function scheduleFaults(cluster: Cluster) {
  world.calmMs = world.pick([300, 600, 1200]);
  for (const [kind, most] of Object.entries(RATES)) {
    // An embedded job manager would take a repeat for the loss of its only task manager, which cannot happen to it.
    if (kind === "repeated message" && cluster.rules.isFixed) continue;
    if (world.chance(0.3)) world.rates.set(kind as FaultKind, most * world.random());
  }
  const kinds = Object.keys(BLOWS).filter(() => world.chance(0.35));
  let atMs = 0;
  for (let count = kinds.length === 0 ? 0 : world.between(0, 10); count > 0; count--) {
    // Many come close on the heels of another, while the cluster is still dealing with that.
    atMs = atMs > 0 && world.chance(0.4) ? atMs + world.between(0, 40) : world.between(1, world.calmMs);
    world.clock.after(atMs, () => strike(world.pick(kinds), cluster));
  }
}

function strike(kind: string, cluster: Cluster) {
  const ways = runs().length === 0 ? [] : BLOWS[kind](cluster);
  if (ways.length === 0) return;
  world.count(kind);
  world.pick(ways)();
}

function killLeader(cluster: Cluster) {
  const leader = cluster.leader!;
  leader.isDead = true;
  const isSilent = !cluster.rules.isFixed && world.chance(0.3);
  for (const socket of leader.sockets) {
    socket.peer.isCut ||= isSilent;
    socket.destroy();
  }
  replaceLeader(cluster);
}

/** It wakes when another leads, and goes on for a while before it learns that. */
function pauseLeader(cluster: Cluster) {
  const leader = cluster.leader!;
  const pauseMs = world.between(100, 1200);
  leader.pausedUntilMs = world.clock.nowMs + pauseMs;
  world.clock.after(pauseMs + world.between(10, 200), () => (leader.isDead = true));
  replaceLeader(cluster);
}

function replaceLeader(cluster: Cluster) {
  for (const job of world.jobs.values()) if (job.run !== null) job.submitAfter(world.between(5, 100));
  cluster.elect(world.between(1, 80));
}

/** No lower bound is above the planned parallelism, so the job still fits. */
function changeBounds(stream: RunningStream, { leader }: Run) {
  if (stream.status().phase === "ended" || leader.isDead) return;
  const { vertices } = world.jobs.get(stream.currentGraph().name)!.graph;
  const usual = world.between(1, MAX_PARALLELISM);
  const bounds = vertices.filter(isStreamVertex).map(({ id, parallelism }) => {
    const upperBound = world.chance(0.7) ? usual : world.between(1, MAX_PARALLELISM);
    return [id, { lowerBound: world.between(1, Math.min(parallelism, upperBound)), upperBound }] as const;
  });
  if (world.trace) world.log(`bounds ${JSON.stringify(bounds)}`);
  stream.setRequirements(new Map(bounds));
}

function expectAnswer({ unanswered }: Run, what: string, answer: Promise<unknown>) {
  const request = `the ${what} that was asked for at ${world.clock.nowMs} ms`;
  const hear = () => unanswered.delete(request);
  unanswered.add(request);
  answer.then(hear, hear);
}
