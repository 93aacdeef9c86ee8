import { escapeControls } from "../common/printable.js";
import { type ColumnNamer, printList } from "../expr/print.js";
import {
  type AnyJobGraph,
  isStreamGraph,
  type JobEdge,
  type JobGraph,
  type JobVertex,
  mayShrink,
} from "./job-graph.js";
import type { PlannedJob } from "./plan-job.js";
import { counted } from "../common/counted.js";
import { createNamer } from "./print/names.js";
import { printOperator } from "./print/print-operator.js";
import { printPlacement } from "./print/print-placement.js";
import { printPlan } from "./print/print-plan.js";
import { buildRegions, type Region, slotsNeeded } from "./regions.js";
import { streamSlotsOf } from "./stream/slot-groups.js";

/** Every stage of planning, as EXPLAIN shows it. */
export function explain(job: PlannedJob): string {
  return explainJobs([job], job.graph);
}

/** The same for several queries that run as one graph. */
export function explainJobs(jobs: readonly PlannedJob[], graph: JobGraph): string {
  const nameOf = createNamer();
  return printSections({
    "Logical plan": jobs.flatMap(({ logical }) => printPlan(logical, createNamer())),
    "Optimised plan": jobs.flatMap(({ optimised, rowsOf }) => printPlan(optimised, nameOf, rowsOf)),
    Vertices: graph.vertices.flatMap((vertex) => printVertex(vertex, graph, nameOf)),
    ...layoutSections(graph, nameOf),
  });
}

type Sections = Readonly<Record<string, readonly string[]>>;

/** Those that follow the vertices, for a batch and a stream alike. */
export function layoutSections(graph: AnyJobGraph, nameOf: ColumnNamer): Sections {
  return {
    Edges: graph.edges.length === 0 ? ["none"] : graph.edges.map((edge) => printEdge(edge, graph, nameOf)),
    Placement: printPlacement(graph),
    Regions: [describeRegions(graph)],
  };
}

export function printSections(sections: Sections): string {
  return Object.entries(sections)
    .map(([title, lines]) => `== ${title} ==\n${lines.join("\n")}`)
    .join("\n\n");
}

/** A few lines on the job's pipelined regions and the slots that it needs, without a final line break. */
export function describeRegions(graph: AnyJobGraph): string {
  const regions = buildRegions(graph);
  const alike = new Map<string, Region[]>();
  for (const region of regions) {
    const vertices = [...new Set(region.tasks.map(({ vertex }) => vertex))];
    const contents = vertices.map((id) => `[${id}: ${graph.vertices[id].name}]`).join(" + ");
    alike.set(contents, (alike.get(contents) ?? []).concat(region));
  }
  const lines = [...alike].map(([contents, { length, 0: first }]) => {
    const size = `${counted(first.tasks.length, "task")} in ${counted(first.slots, "slot")}`;
    const upTo = mayShrink(graph.vertices[first.tasks[0].vertex]) ? "Up to " : "";
    return `${upTo}${counted(length, "region")} of ${size}: ${contents}`;
  });
  return [...lines, `Slots needed: ${isStreamGraph(graph) ? streamSlotsOf(graph) : slotsNeeded(regions)}`].join("\n");
}

export function printVertex(vertex: JobVertex, graph: AnyJobGraph, nameOf: ColumnNamer): string[] {
  const { id, parallelism, input, inputColumns, operators, outputColumns, sink } = vertex;
  const origin =
    input.kind === "edges"
      ? `Receive from edge ${printList(input.edges, String)}`
      : input.kind === "values"
        ? `Values, ${counted(input.rows.length, "row")}`
        : `${vertex.name.split(" -> ")[0]}, ${counted(input.splits.length, "split")}`;
  const outgoing = graph.edges.filter((edge) => edge.from === id);
  const destination =
    sink === null
      ? `Send to edge ${printList(outgoing, (edge) => String(edge.id))}`
      : sink.kind === "client"
        ? "Return to the client"
        : `Write to the ${escapeControls(sink.connector)} sink`;
  const steps = [
    `${origin} (${printList(inputColumns, nameOf)})`,
    ...operators.map((operator) => printOperator(operator, nameOf)),
    `${destination} (${printList(outputColumns, nameOf)})`,
  ];
  return [
    `Vertex ${id}, parallelism ${mayShrink(vertex) ? "up to " : ""}${parallelism}`,
    ...steps.map((step) => `  ${step}`),
  ];
}

export function printEdge(
  { id, from, to, exchange, distribution }: JobEdge,
  graph: AnyJobGraph,
  nameOf: ColumnNamer,
): string {
  const { outputColumns } = graph.vertices[from];
  const keys = "keys" in distribution ? `(${printList(distribution.keys, (at) => nameOf(outputColumns[at]))})` : "";
  return `Edge ${id}: vertex ${from} -> vertex ${to}, ${exchange}, ${distribution.kind}${keys}`;
}
