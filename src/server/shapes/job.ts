import { createHash } from "node:crypto";
import { type AnyVertex, type Distribution, isStreamGraph, isStreamVertex } from "../../planner/job-graph.js";
import { type JobView, type TaskState, type TaskView, vertexId } from "../jobs/job-view.js";

/** Flink's JSON for a job and its vertices. */

const TASK_STATES = [
  ...["CREATED", "SCHEDULED", "DEPLOYING", "INITIALIZING", "RUNNING"],
  ...["FINISHED", "CANCELING", "CANCELED", "FAILED", "RECONCILING"],
];
const JOB_STATES = [
  ...["INITIALIZING", "CREATED", "RUNNING", "RESTARTING", "RECONCILING"],
  ...["FAILING", "FAILED", "CANCELLING", "CANCELED", "FINISHED", "SUSPENDED"],
];

const SHIP_STRATEGIES: Record<Distribution["kind"], string> = {
  forward: "FORWARD",
  hash: "HASH",
  "key-group": "HASH",
  broadcast: "BROADCAST",
  rebalance: "REBALANCE",
  gather: "GLOBAL",
};

export function jobOverview(view: JobView): object {
  const states = view.vertices.flatMap((vertex) => view.tasksOf(vertex).map(({ state }) => state));
  const counts = Object.entries(countsOf(states)).map(([state, count]) => [state.toLowerCase(), count] as const);
  return {
    ...summaryOf(view),
    jobType: view.type,
    "last-modification": view.job.ending?.atMs ?? view.job.submittedMs ?? view.job.startMs,
    "pending-operators": 0,
    tasks: { total: states.length, ...Object.fromEntries(counts) },
  };
}

export function jobDetails(view: JobView): object {
  const { job, facts, nowMs } = view;
  const vertices = view.vertices.map((vertex) => vertexSummary(view, vertex));
  const first = facts.report.attemptDetails.at(0);
  return {
    ...summaryOf(view),
    isStoppable: false,
    "job-type": view.type,
    maxParallelism: isStreamGraph(facts.graph) ? facts.graph.keyGroups : -1,
    now: nowMs,
    timestamps: {
      ...Object.fromEntries(JOB_STATES.map((state) => [state, 0])),
      INITIALIZING: job.startMs,
      CREATED: job.submittedMs ?? 0,
      RUNNING: first === undefined ? 0 : view.timeOf(first.startMs),
      ...(job.ending && { [job.ending.state]: job.ending.atMs }),
    },
    vertices,
    "status-counts": countsOf(vertices.map(({ status }) => status)),
    plan: jobPlan(view),
    "pending-operators": 0,
  };
}

/** Made of names alone. A vertex's connector options may hold secrets. */
export function jobPlan(view: JobView): object {
  const nodes = view.vertices.map(({ id, name, parallelism }) => {
    const inputs = view.facts.graph.edges
      .filter(({ to }) => to === id)
      .map(({ from, distribution, exchange }, num) => ({
        num,
        id: vertexId(from),
        ship_strategy: SHIP_STRATEGIES[distribution.kind],
        exchange: exchange === "blocking" ? "blocking" : "pipelined_bounded",
      }));
    // Flink's descriptions are HTML, and its clients show them as such.
    const description = name.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
    const node = { id: vertexId(id), parallelism, operator: "", operator_strategy: "", description };
    return { ...node, ...(inputs.length > 0 && { inputs }), optimizer_properties: {} };
  });
  return { jid: view.job.id, name: view.job.name, type: view.type, nodes };
}

export function vertexDetails(view: JobView, vertex: AnyVertex): object {
  const subtasks = view.tasksOf(vertex).map((task) => ({
    subtask: task.subtask,
    status: task.state,
    attempt: task.attempt?.attempt ?? 0,
    "taskmanager-id": task.attempt?.taskManager ?? "(unassigned)",
    endpoint: task.attempt?.taskManager ?? "(unassigned)",
    ...timesOf(view, [task]),
    start_time: timesOf(view, [task])["start-time"],
    metrics: metricsOf([task]),
  }));
  return { ...identityOf(vertex), now: view.nowMs, subtasks };
}

/** The newest first. */
export function jobExceptions(view: JobView, limit: number): object {
  const { ending } = view.job;
  const { failureDetails, attemptDetails } = view.facts.report;
  const entry = (exceptionName: string, stacktrace: string, timestamp: number): object => ({
    exceptionName,
    stacktrace,
    timestamp,
    failureLabels: {},
    concurrentExceptions: [],
  });
  // A failure that ended the job is told by the job's error.
  const survived = failureDetails.filter(({ restartDelayMs }) => restartDelayMs !== null || !ending?.error);
  const ofTasks = survived.slice(-limit).map(({ vertex, subtask, attempt, cause, atMs }) => {
    const name = view.vertices.find(({ id }) => id === vertex)?.name;
    const failed = attemptDetails.findLast(
      (each) => each.vertex === vertex && each.subtask === subtask && each.attempt === attempt && each.startMs <= atMs,
    );
    return {
      ...entry("TaskError", cause, view.timeOf(atMs)),
      taskName: `${name} (${subtask + 1}) - execution #${attempt}`,
      taskManagerId: failed?.taskManager,
    };
  });
  const last = ending?.error ? [entry(ending.error.name, ending.error.message, ending.atMs)] : [];
  const entries = [...last, ...ofTasks.reverse()].slice(0, limit);
  return {
    exceptionHistory: {
      entries,
      truncated: last.length + survived.length > limit || view.facts.report.failures > failureDetails.length,
    },
  };
}

function summaryOf({ job: { id, name, startMs, ending }, state, nowMs }: JobView): object {
  const duration = (ending?.atMs ?? nowMs) - startMs;
  return { jid: id, name, state, "start-time": startMs, "end-time": ending?.atMs ?? -1, duration };
}

function identityOf(vertex: AnyVertex): object {
  const { id, name, parallelism } = vertex;
  const maxParallelism = isStreamVertex(vertex) ? vertex.maxParallelism : parallelism;
  return { id: vertexId(id), name, parallelism, maxParallelism };
}

function vertexSummary(view: JobView, vertex: AnyVertex): Record<string, unknown> & { status: TaskState } {
  const tasks = view.tasksOf(vertex);
  const states = tasks.map(({ state }) => state);
  const isPartlyDone = states.includes("FINISHED") && states.includes("CREATED");
  const worst = (["FAILED", "CANCELED", "RUNNING"] as const).find((state) => states.includes(state));
  return {
    ...identityOf(vertex),
    // Flink's clients take it for 32 hexadecimal digits.
    slotSharingGroupId: createHash("sha256").update(vertex.slotSharingGroup).digest("hex").slice(0, 32),
    status: worst ?? (isPartlyDone ? "RUNNING" : states[0]),
    ...timesOf(view, tasks),
    tasks: countsOf(states),
    metrics: metricsOf(tasks),
  };
}

function timesOf(view: JobView, tasks: readonly TaskView[]): Record<"start-time" | "end-time" | "duration", number> {
  const starts = tasks.flatMap(({ attempt }) => attempt?.startMs ?? []);
  if (starts.length === 0) return { "start-time": -1, "end-time": -1, duration: -1 };
  const start = view.timeOf(Math.min(...starts));
  const ends = tasks.flatMap(({ attempt }) => attempt?.endMs ?? []);
  const end = ends.length === tasks.length ? view.timeOf(Math.max(...ends)) : view.job.ending?.atMs;
  return { "start-time": start, "end-time": end ?? -1, duration: Math.max(0, (end ?? view.nowMs) - start) };
}

/** Bytes are not counted, which Flink's way to say is that they are incomplete. */
function metricsOf(tasks: readonly TaskView[]): object {
  const total = (figure: keyof TaskView["activity"]): number =>
    Math.round(tasks.reduce((sum, { activity }) => sum + (activity[figure] ?? 0), 0));
  const isComplete = tasks.every(({ activity }) => activity.recordsIn !== undefined);
  return {
    "read-bytes": 0,
    "read-bytes-complete": false,
    "write-bytes": 0,
    "write-bytes-complete": false,
    "read-records": total("recordsIn"),
    "read-records-complete": isComplete,
    "write-records": total("recordsOut"),
    "write-records-complete": isComplete,
    "accumulated-backpressured-time": total("backPressuredMs"),
    "accumulated-idle-time": total("idleMs"),
    "accumulated-busy-time": total("busyMs"),
  };
}

function countsOf(states: readonly TaskState[]): Record<string, number> {
  return Object.fromEntries(TASK_STATES.map((state) => [state, states.filter((each) => each === state).length]));
}
