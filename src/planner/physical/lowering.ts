import type { ConnectorTable, TableSource } from "../../connectors/connector.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { PlannerContext } from "../context.js";
import type { Plan } from "../plan.js";
import { type Flow, isGroupedBy, shuffle } from "./flow.js";
import type { Sizing } from "./sizing.js";

/** What the translation of one node into stages has to work with. */
export interface Lowering extends PlannerContext {
  readonly sizing: Sizing;
  readonly sourceOf: (table: ConnectorTable) => TableSource;
  /** Collects the handles of every scan. */
  readonly handles: Record<string, unknown>;
  readonly lower: (plan: Plan) => Flow;
}

/** Brings the rows that agree on `keys` into one task, and all of them if there are no keys. */
export function groupBy(flow: Flow, keys: readonly ColumnRef[], rows: number, { sizing }: Lowering): Flow {
  return isGroupedBy(flow, keys) ? flow : shuffle(flow, keys, keys.length === 0 ? 1 : sizing.tasksFor(rows));
}

/** Brings the branches of a union into one stage. */
export function inOneStage(flow: Flow, rows: number, { sizing }: Lowering): Flow {
  return flow.branches.length === 1 ? flow : shuffle(flow, [], sizing.tasksFor(rows));
}
