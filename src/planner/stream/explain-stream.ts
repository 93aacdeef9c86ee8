import { escapeControls } from "../../common/printable.js";
import type { ChangelogMode } from "../../data/row-kind.js";
import { type ColumnNamer, printExpr, printList } from "../../expr/print.js";
import { layoutSections, printSections, printVertex } from "../explain.js";
import { type AnyJobGraph, isStreamVertex, type StreamJobGraph } from "../job-graph.js";
import type { Plan } from "../plan.js";
import { counted } from "../../common/counted.js";
import { createNamer } from "../print/names.js";
import { printPlan } from "../print/print-plan.js";
import type { StreamVertex } from "../stream-vertex.js";
import type { GraphBuilder } from "./graph-builder.js";
import { printStreamOperator } from "./print-stream-operator.js";

export function explainStream(
  plans: readonly { readonly logical: Plan; readonly optimised: Plan }[],
  graph: StreamJobGraph,
  modes: GraphBuilder["modes"],
): string {
  const nameOf = createNamer();
  return printSections({
    "Logical plan": plans.flatMap(({ logical }) => printPlan(logical, createNamer())),
    "Optimised plan": plans.flatMap(({ optimised }) => printPlan(optimised, nameOf)),
    Vertices: graph.vertices.flatMap((vertex) =>
      isStreamVertex(vertex)
        ? printStreamVertex(vertex, graph, nameOf, modes.get(vertex.id))
        : printVertex(vertex, graph, nameOf),
    ),
    ...layoutSections(graph, nameOf),
  });
}

export function printStreamVertex(
  vertex: StreamVertex,
  graph: AnyJobGraph,
  nameOf: ColumnNamer,
  modes?: readonly ChangelogMode[],
): string[] {
  const { id, parallelism, operators, outputColumns, sink } = vertex;
  const outgoing = graph.edges.filter((edge) => edge.from === id);
  const destination =
    sink === null
      ? `Send to edge ${printList(outgoing, (edge) => String(edge.id))}`
      : sink.kind === "stream-client"
        ? "Return to the client"
        : `Write to the ${escapeControls(sink.connector)} sink`;
  const steps = [
    printInput(vertex, modes === undefined ? "" : `  [${modes[0]}]`, nameOf),
    ...operators.map((operator, index) => {
      const state = "identity" in operator ? `, state ${operator.identity.uid}` : "";
      return `${printStreamOperator(operator, nameOf)}${modes === undefined ? "" : `  [${modes[index + 1]}${state}]`}`;
    }),
    `${destination} (${printList(outputColumns, nameOf)})`,
  ];
  return [`Vertex ${id}, parallelism ${parallelism}`, ...steps.map((step) => `  ${step}`)];
}

function printInput({ name, input, inputColumns }: StreamVertex, mode: string, nameOf: ColumnNamer): string {
  const columns = `(${printList(inputColumns, nameOf)})`;
  if (input.kind === "stream-values") return `Values, ${counted(input.rows.length, "row")} ${columns}${mode}`;
  if (input.kind === "stream-source") {
    const watermark = input.watermark ? ` WATERMARK ${printExpr(input.watermark.expr, nameOf)}` : "";
    return `${name.split(" -> ")[0]} ${columns}${watermark}${mode}`;
  }
  const [first, second] = input.inputs.map((edges) => `edge ${printList(edges, String)}`);
  return input.inputs.length === 1
    ? `Receive from ${first} ${columns}`
    : `Receive left from ${first}, right from ${second}`;
}
