import { checkpointing } from "../../options/runtime-options.js";
import { type AnyVertex, isStreamVertex } from "../../planner/job-graph.js";
import type { AttemptReport, RegionReport } from "../../runtime/cluster/report.js";
import type { JobView } from "../jobs/job-view.js";
import { configEntries } from "../shapes/config.js";
import { combined, loadOf } from "./load.js";
import type { JobModel, JobSummary, RegionGroup, StreamModel, TimelineModel, VertexModel } from "./model.js";

const MAX_ATTEMPTS = 2000;
const MAX_FAILURES = 100;

/** Names the slot in which an attempt runs or ran. */
export type PlaceOf = (attempt: AttemptReport) => string;

export function jobSummary(view: JobView): JobSummary {
  const { id, name, startMs, ending } = view.job;
  return {
    id,
    name,
    type: view.type,
    state: view.state,
    startMs,
    durationMs: (ending?.atMs ?? view.nowMs) - startMs,
    hasEnded: ending !== undefined,
    error: ending?.error?.message ?? null,
    waitingFor: ending === undefined ? view.facts.waitingFor : null,
    failures: view.facts.report.failures,
    tasks: tally(view.vertices.flatMap((vertex) => view.tasksOf(vertex).map(({ state }) => state))),
  };
}

export function jobModel(view: JobView, placeOf: PlaceOf): JobModel {
  const { graph, report } = view.facts;
  return {
    ...jobSummary(view),
    vertices: view.vertices.map((vertex) => vertexModel(view, vertex, placeOf)),
    edges: graph.edges.map(({ from, to, exchange, distribution }) => ({
      from,
      to,
      isBlocking: exchange === "blocking",
      distribution: distribution.kind,
    })),
    regions: regionGroups(report.regionDetails),
    options: configEntries(graph.settings),
    stream: streamModel(view),
  };
}

export function timelineModel(view: JobView, placeOf: PlaceOf): TimelineModel {
  const { durationMs, attemptDetails, failureDetails, taskAttempts } = view.facts.report;
  const attempts = attemptDetails.slice(-MAX_ATTEMPTS).map((each) => {
    const { vertex, subtask, attempt, startMs, endMs = null, outcome, reason } = each;
    const failure = each.failure === undefined ? null : each.failure + 1;
    return { vertex, subtask, attempt, place: placeOf(each), startMs, endMs, outcome, reason, failure };
  });
  const latest = failureDetails.slice(-MAX_FAILURES);
  const skipped = view.facts.report.failures - latest.length;
  const failures = latest.map((failure, index) => {
    const { vertex, subtask, attempt, atMs, cause } = failure;
    const endedJob = failure.restartDelayMs === null;
    const restarted = tally(failure.restarted.map(({ rule }) => rule));
    return { number: skipped + index + 1, vertex, subtask, attempt, atMs, cause, endedJob, restarted };
  });
  return { originMs: view.timeOf(0), durationMs, attempts, omittedAttempts: taskAttempts - attempts.length, failures };
}

/** A line may break in the middle of the planner's arrow. */
export function shownName({ name }: AnyVertex): string {
  return name.replaceAll(" -> ", " → ");
}

function vertexModel(view: JobView, vertex: AnyVertex, placeOf: PlaceOf): VertexModel {
  const { id, slotSharingGroup, parallelism } = vertex;
  const tasks = view.tasksOf(vertex).map((task) => ({
    state: task.state,
    attempt: task.attempt?.attempt ?? null,
    region: task.attempt?.region ?? null,
    place: task.attempt === undefined ? null : placeOf(task.attempt),
    ...loadOf(task, task.state === "RUNNING"),
  }));
  const wanted = view.facts.stream?.requirements.get(id);
  const max = isStreamVertex(vertex) ? vertex.maxParallelism : parallelism;
  const bounds = wanted === undefined ? null : { lower: wanted.lowerBound, upper: wanted.upperBound, max };
  return { id, name: shownName(vertex), slotSharingGroup, tasks, bounds, ...combined(tasks) };
}

function regionGroups(regions: readonly RegionReport[]): RegionGroup[] {
  let groups: RegionGroup[] = [];
  for (const { id, tasks } of regions) {
    const own = new Set(tasks.map(({ vertex }) => vertex));
    const joined = groups.filter(({ vertices }) => vertices.some((vertex) => own.has(vertex)));
    const vertices = [...new Set([...joined.flatMap((group) => group.vertices), ...own])];
    const merged = { vertices, regions: [...joined.flatMap((group) => group.regions), id] };
    groups = [...groups.filter((group) => !joined.includes(group)), merged];
  }
  return groups;
}

function streamModel({ facts: { stream, graph } }: JobView): StreamModel | null {
  if (stream === undefined) return null;
  const { scheduler, slots, wantedSlots } = stream.status;
  return {
    scheduler,
    slots,
    wantedSlots,
    savepointDirectory: checkpointing.savepointDirectory.read(graph.settings) ?? null,
    checkpoints: stream.checkpoints,
    rescales: stream.rescales.map(({ from, to, ...rescale }) => ({
      ...rescale,
      changes: Object.keys(to)
        .map(Number)
        .map((vertex) => ({ vertex, from: from[vertex], to: to[vertex] }))
        .filter((change) => change.from !== change.to),
    })),
    decisions: stream.decisions.map(({ input, ...decision }) => ({ atMs: input.nowMs, ...decision })),
  };
}

function tally(names: readonly string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}
