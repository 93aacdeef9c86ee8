import { SCAN_GROUP, SCAN_PARALLELISM } from "../../connectors/table-options.js";
import { isSafe } from "../../expr/safety.js";
import { outputsOf } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { Plan } from "../plan.js";
import { scanName } from "../print/names.js";
import { append, type Flow, startFlow } from "./flow.js";
import type { Lowering } from "./lowering.js";

/**
 * Lowers a scan, with its filter if it has one, and gives nothing for any other plan. A caller that stops after
 * `wantedRows` gets only as many tasks as it should take to find those.
 */
export function lowerScan(plan: Plan, lowering: Lowering, wantedRows: number = Infinity): Flow | undefined {
  const [scan, condition] = plan.kind === "filter" ? [plan.input, plan.condition] : [plan, undefined];
  if (scan.kind !== "scan") return undefined;
  const { estimate, sizing } = lowering;
  const table = lowering.sourceOf(scan.table);
  const share = Math.min(1, wantedRows / estimate(plan).rows);
  const chosen = SCAN_PARALLELISM.read(scan.table.options);
  const wantedSplits = chosen ?? sizing.tasksFor(share * estimate(scan).rows, share * (table.bytes ?? 0));
  const filters = condition ? conjunctsOf(condition).filter(isSafe) : [];
  const { handles, ...source } = table.scan({ columns: scan.columns, filters, wantedSplits });
  Object.assign(lowering.handles, handles);
  const isChosen = chosen !== undefined || sizing.isFixed;
  const parallelism = isChosen ? wantedSplits : Math.max(1, Math.min(wantedSplits, source.splits.length));
  const input = { kind: "leaf", name: scanName(scan), source: { kind: "source", ...source } } as const;
  const flow = startFlow(input, outputsOf(scan), parallelism, SCAN_GROUP.read(scan.table.options));
  return condition ? append(flow, { kind: "filter", condition }) : flow;
}
