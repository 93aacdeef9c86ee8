import type { ConnectorTable } from "../../connectors/connector.js";
import { somePart } from "../../expr/walk.js";
import type { Settings } from "../../options/option.js";
import { PIPELINE_NAME } from "../../options/planner-options.js";
import type { Plan, Query, TemporalJoin } from "../plan.js";
import { distinctTables, tablesOf } from "../tables.js";
import { exprsOf, inputsOf, nodesOf } from "../tree.js";

export interface StreamTables {
  /** To be opened as a `StreamSource`. */
  readonly streamed: readonly ConnectorTable[];
  /** The right sides of lookup joins, to be opened as a `TableSource`. A table may be in both lists. */
  readonly lookedUp: readonly ConnectorTable[];
}

/** The distinct tables that the queries read when they run as a stream. */
export function streamTablesOf(queries: readonly Query[]): StreamTables {
  const nodes = streamedNodesOf(queries.map(({ plan }) => plan));
  return {
    streamed: distinctTables(nodes.flatMap((node) => (node.kind === "scan" ? [node.table] : []))),
    lookedUp: distinctTables(nodes.flatMap((node) => (isLookup(node) ? tablesOf({ plan: node.right }) : []))),
  };
}

/** Every node but those on the right of a lookup join. The source of a shared node is entered once. */
export function streamedNodesOf(roots: readonly Plan[]): Plan[] {
  const nodes = new Set(roots);
  for (const node of nodes) {
    const inputs = node.kind === "shared" ? [node.source] : isLookup(node) ? [node.left] : inputsOf(node);
    for (const input of inputs) nodes.add(input);
  }
  return [...nodes];
}

function isLookup(plan: Plan): plan is TemporalJoin & { readonly time: null } {
  return plan.kind === "temporal-join" && plan.time === null;
}

/** Whether the query has no meaning as a batch, even over bounded tables. */
export function needsStream({ plan }: Query): boolean {
  return nodesOf(plan).some(
    (node) =>
      node.kind === "match-recognize" ||
      (node.kind === "temporal-join" && node.time !== null) ||
      exprsOf(node).some((expr) => somePart(expr, (part) => part.kind === "call" && part.name === "CURRENT_WATERMARK")),
  );
}

/** What a job's checkpoints are filed under, so it must never change. */
export function streamJobName(sinks: readonly string[], settings: Settings): string {
  return PIPELINE_NAME.read(settings) ?? [...new Set(sinks)].sort().join(",");
}
