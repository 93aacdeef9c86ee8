import { timestamp } from "../../data/types.js";
import { cast } from "../../expr/build.js";
import type { ColumnId } from "../../expr/expr.js";
import type { TimeWindow } from "../plan.js";
import { printWindow } from "../print/print-operator.js";
import type { TimeAttribute } from "../stream-operators.js";
import { place } from "./exchanges.js";
import { type Facts, requireTime, type Role, type WindowColumns } from "./facts.js";
import { append, materialise, newUpdates } from "./flow.js";
import type { Flow, Lowering } from "./lowering.js";
import { readyToDecide } from "./row-steps.js";
import { addStateful, inStoredOrder, withExactRetractions } from "./stateful.js";

export interface OpenedWindow extends WindowColumns {
  readonly time: TimeAttribute;
  /** Of the bounds alone. */
  readonly roles: Facts["roles"];
}

/** Checks a window function against its input. */
export function openWindow(plan: TimeWindow, input: Facts, { identities, functions }: Lowering): OpenedWindow {
  const { start, end, window: shape } = plan;
  const time = requireTime(input, plan.time, shape.kind.toUpperCase());
  const isLocalTime = plan.time.type.kind === "TIMESTAMP_LTZ";
  const clock = time.domain === "event" ? identities.expr(plan.time) : "processing time";
  const description = `${printWindow(shape, identities.expr)} on ${clock}${isLocalTime ? ` in ${functions.timeZone}` : ""}`;
  const window = { domain: time.domain, isLocalTime, description };
  identities.define(start, "window_start");
  identities.define(end, "window_end");
  const roles = new Map<ColumnId, Role>([
    [start.id, { kind: "window-start", window }],
    [end.id, { kind: "window-end", window }],
  ]);
  return { start, end, window, time, roles };
}

/** Gives each row with its windows. */
export function lowerTimeWindow(plan: TimeWindow, input: Flow, lowering: Lowering): Flow {
  const { start, end, window: shape } = plan;
  const { time, roles, window } = openWindow(plan, input, lowering);
  if (shape.kind === "session") {
    const flow = inStoredOrder(withExactRetractions(input, lowering), lowering);
    const updates = flow.updates && newUpdates(flow.updates.cause, false, lowering);
    return addStateful(
      {
        operator: { kind: "session-rows", time, gapMs: shape.gapMs },
        inputs: [{ flow, keys: shape.partitionBy }],
        output: { columns: [...flow.columns, start, end], roles, updates },
        shape: { window: window.description, columns: lowering.identities.columns(flow.columns) },
      },
      lowering,
    );
  }
  const [flow, [local]] = materialise(
    place(readyToDecide(input, [plan.time], lowering), lowering),
    [cast(plan.time, timestamp(3))],
    lowering,
  );
  const facts = { columns: [...flow.columns, start, end], roles: new Map([...flow.roles, ...roles]), uniqueKey: null };
  return append(flow, { kind: "time-window", time: local, window: shape, start, end }, facts, lowering);
}
