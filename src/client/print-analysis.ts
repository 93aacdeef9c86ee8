import { formatSize } from "../common/format-size.js";
import type { ColumnNamer } from "../expr/print.js";
import { printEdge, printSections, printVertex } from "../planner/explain.js";
import { type AnyJobGraph, type AnyVertex, isStreamGraph, isStreamVertex } from "../planner/job-graph.js";
import { counted } from "../common/counted.js";
import { createNamer } from "../planner/print/names.js";
import { printStreamVertex } from "../planner/stream/explain-stream.js";
import type { AttemptReport, JobReport } from "../runtime/cluster/report.js";
import type { TaskProfile } from "../runtime/operators/profile.js";

type Measured = AttemptReport & { readonly profile: TaskProfile };

interface Figures {
  readonly rows: number;
  readonly ms?: number;
  readonly peakBytes?: number;
  readonly spilledBytes?: number;
}

const WIDTHS = [13, 11, 10];

/** What EXPLAIN ANALYZE shows: each kind of region, with its vertices and their operators. */
export function printAnalysis(graph: AnyJobGraph, report: JobReport): string {
  const nameOf = createNamer();
  const regions = [...regionsByVertices(report).values()].flatMap((attempts) => {
    const count = new Set(attempts.map(({ region }) => region)).size;
    const fromMs = attempts.reduce((least, { startMs }) => Math.min(least, startMs), Infinity);
    const toMs = attempts.reduce((most, { endMs = 0 }) => Math.max(most, endMs), 0);
    const vertices = graph.vertices.filter(({ id }) => attempts.some(({ vertex }) => vertex === id));
    return [
      `${counted(count, "region")}, from ${duration(fromMs)} to ${duration(toMs)}`,
      ...vertices.flatMap((vertex) => {
        const tasks = attempts.filter((attempt) => attempt.vertex === vertex.id);
        return printTasks(vertex, tasks, stepsOf(vertex, graph, nameOf));
      }),
      "",
    ];
  });
  const failures = report.failures === 0 ? "" : `, after ${counted(report.failures, "failure")}`;
  return printSections({
    Regions: [line(["rows", "time", "memory"], ""), ...regions.slice(0, -1)],
    Edges: graph.edges.length === 0 ? ["none"] : graph.edges.map((edge) => printEdge(edge, graph, nameOf)),
    Total: [
      `A ${isStreamGraph(graph) ? "stream" : "batch"} of ${duration(report.durationMs)} ` +
        `in ${counted(report.peakSlots, "slot")}${failures}`,
    ],
  });
}

/** The last attempt of each task, in groups by the vertices that its region has. */
function regionsByVertices({ attemptDetails }: JobReport): Map<string, Measured[]> {
  const measured = attemptDetails.filter((attempt): attempt is Measured => attempt.profile !== undefined);
  const last = [...new Map(measured.map((attempt) => [`${attempt.vertex}/${attempt.subtask}`, attempt])).values()];
  const vertices = new Map<number, Set<number>>();
  for (const { region, vertex } of last) vertices.set(region, (vertices.get(region) ?? new Set<number>()).add(vertex));
  const groups = new Map<string, Measured[]>();
  for (const attempt of last) {
    const key = [...vertices.get(attempt.region)!].sort().join();
    groups.set(key, [...(groups.get(key) ?? []), attempt]);
  }
  return groups;
}

/** The input, each operator, and the output. */
function stepsOf(vertex: AnyVertex, graph: AnyJobGraph, nameOf: ColumnNamer): string[] {
  const lines = isStreamVertex(vertex) ? printStreamVertex(vertex, graph, nameOf) : printVertex(vertex, graph, nameOf);
  return lines.slice(1).map((step) => step.trim());
}

function printTasks(vertex: AnyVertex, tasks: readonly Measured[], steps: readonly string[]): string[] {
  const byTask = tasks.map(({ profile: { inputRows, inputMs, operators, outputMs } }): Figures[] => [
    { rows: inputRows, ms: inputMs },
    ...operators,
    { rows: operators.at(-1)?.rows ?? inputRows, ms: outputMs },
  ]);
  const lines = steps.map((step, at) => {
    const all = byTask.flatMap((figures) => figures[at] ?? []);
    const rows = all.reduce((total, each) => total + each.rows, 0).toLocaleString("en-US");
    const isTimed = all.every(({ ms }) => ms !== undefined);
    const ms = all.reduce((total, each) => total + (each.ms ?? 0), 0);
    const bytes = all.reduce((most, { peakBytes = 0 }) => Math.max(most, peakBytes), 0);
    const spilled = all.reduce((total, { spilledBytes = 0 }) => total + spilledBytes, 0);
    const text = spilled > 0 ? `${step} (spilled ${formatSize(spilled)})` : step;
    return line([rows, isTimed ? duration(ms) : "", bytes > 0 ? formatSize(bytes) : ""], text);
  });
  return [`  Vertex ${vertex.id}, ${counted(tasks.length, "task")}`, ...lines];
}

function line(cells: readonly string[], step: string): string {
  return `${cells.map((cell, at) => cell.padStart(WIDTHS[at])).join("")}   ${step}`.trimEnd();
}

function duration(ms: number): string {
  return ms < 10_000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
