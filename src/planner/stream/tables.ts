import type { ConnectorTable } from "../../connectors/connector.js";
import { somePart } from "../../expr/walk.js";
import type { Plan, Query } from "../plan.js";
import { tablesOf } from "../plan-job.js";
import { tableKey } from "../tables.js";
import { exprsOf, inputsOf, nodesOf } from "../tree.js";

export interface StreamTables {
  /** To be opened as a `StreamSource`. */
  readonly streamed: readonly ConnectorTable[];
  /** The right sides of lookup joins, to be opened as a `TableSource`. A table may be in both lists. */
  readonly lookedUp: readonly ConnectorTable[];
}

/** The distinct tables that the queries read when they run as a stream. */
export function streamTablesOf(queries: readonly Query[]): StreamTables {
  const [streamed, lookedUp]: ConnectorTable[][] = [[], []];
  const visit = (plan: Plan): void => {
    if (plan.kind === "scan") streamed.push(plan.table);
    const isLookup = plan.kind === "temporal-join" && plan.time === null;
    if (isLookup) lookedUp.push(...tablesOf({ plan: plan.right }));
    (isLookup ? [plan.left] : inputsOf(plan)).forEach(visit);
  };
  for (const { plan } of queries) visit(plan);
  return { streamed: distinct(streamed), lookedUp: distinct(lookedUp) };
}

/** Whether the query has no meaning as a batch, even over bounded tables. */
export function needsStream({ plan }: Query): boolean {
  return nodesOf(plan).some(
    (node) =>
      (node.kind === "temporal-join" && node.time !== null) ||
      exprsOf(node).some((expr) => somePart(expr, (part) => part.kind === "call" && part.name === "CURRENT_WATERMARK")),
  );
}

function distinct(tables: readonly ConnectorTable[]): ConnectorTable[] {
  return [...new Map(tables.map((table) => [tableKey(table), table])).values()];
}
