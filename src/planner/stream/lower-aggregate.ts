import type { AggregateCall, ColumnRef } from "../../expr/expr.js";
import { withoutRepeats } from "../columns.js";
import { type Aggregate, passThrough } from "../plan.js";
import type { WindowAggregate } from "../stream-operators.js";
import { type AssignedWindow, assignedWindowOf } from "./assigned-window.js";
import { withColumnArguments } from "./call-arguments.js";
import { attached, type Facts, rolesOfWindow, windowAmong, type WindowColumns } from "./facts.js";
import { extend, narrow, newUpdates, project } from "./flow.js";
import { sortedBy } from "./identities.js";
import { openWindow } from "./lower-time-window.js";
import type { Flow, Lowering } from "./lowering.js";
import { addRowStep, filterRows, readyToEvaluate } from "./row-steps.js";
import { addStateful, withExactRetractions } from "./stateful.js";

export function lowerAggregate(plan: Aggregate, lowering: Lowering): Flow {
  const assigned = assignedWindowOf(plan);
  if (assigned !== undefined) return aggregateAssigned(plan, assigned, lowering);
  const input = lowering.lower(plan.input);
  const bounds = windowAmong(input, plan.keys);
  return bounds ? aggregateAttached(plan, input, bounds, lowering) : aggregateGroups(plan, input, lowering);
}

function aggregateGroups({ keys, aggregates: calls }: Aggregate, input: Flow, lowering: Lowering): Flow {
  const [flow, aggregates] = withArguments(input, keys, calls, lowering);
  const cause = flow.updates?.cause ?? {
    operator: keys.length === 0 ? "an aggregate without a window" : `GROUP BY ${keys.map(nameOfKey).join(", ")}`,
    fix: "aggregate over a window such as TUMBLE, and group by both window_start and window_end",
  };
  const onlyInserts = flow.updates === null && aggregates.length === 0;
  return addStateful(
    {
      operator: { kind: "group-aggregate", aggregates },
      inputs: [{ flow, keys }],
      output: {
        columns: [...keys, ...aggregates.map(({ output }) => output)],
        updates: onlyInserts ? null : newUpdates(cause, true, lowering),
        uniqueKey: keys,
      },
      shape: { aggregates: describe(aggregates, lowering) },
    },
    lowering,
  );
}

function nameOfKey({ name }: ColumnRef): string {
  return name.startsWith("$") ? "an expression" : name;
}

function aggregateAssigned(plan: Aggregate, assigned: AssignedWindow, lowering: Lowering): Flow {
  const { window, steps, groupBy, derivedKeys, conditions } = assigned;
  const input = lowering.lower(window.input);
  const opened = openWindow(window, input, lowering);
  const flow = steps.reduce(
    (rows, step) =>
      step.kind === "filter" ? filterRows(rows, [step.condition], lowering) : addRowStep(rows, step, lowering),
    input,
  );
  const { window: shape } = window;
  const windows = { kind: "assigned", time: opened.time, shape } as const;
  const keys = shape.kind === "session" ? shape.partitionBy : groupBy;
  const grouping = { windows, bounds: opened, groupBy, keys, roles: opened.roles };
  const result = filterRows(aggregateWindows(flow, plan.aggregates, grouping, lowering), conditions, lowering);
  const kept = [...groupBy, ...plan.aggregates.map(({ output }) => output)];
  return project(result, [...kept.map(passThrough), ...derivedKeys], lowering);
}

function aggregateAttached(plan: Aggregate, input: Flow, bounds: WindowColumns, lowering: Lowering): Flow {
  const groupBy = plan.keys.filter(({ id }) => id !== bounds.start.id && id !== bounds.end.id);
  const windows = { kind: "attached", start: bounds.start, ...attached(bounds) } as const;
  const grouping = { windows, bounds, groupBy, keys: groupBy, roles: rolesOfWindow(input, bounds.window) };
  return aggregateWindows(input, plan.aggregates, grouping, lowering);
}

interface WindowGrouping extends Pick<WindowAggregate, "windows" | "groupBy"> {
  readonly bounds: WindowColumns;
  readonly keys: readonly ColumnRef[];
  readonly roles: Facts["roles"];
}

function aggregateWindows(
  input: Flow,
  calls: readonly AggregateCall[],
  grouping: WindowGrouping,
  lowering: Lowering,
): Flow {
  const { windows, groupBy, keys, roles, bounds } = grouping;
  const times = windows.kind === "assigned" ? [windows.time.column] : [bounds.start, bounds.end];
  const [flow, aggregates] = withArguments(input, [...groupBy, ...times], calls, lowering);
  return addStateful(
    {
      operator: { kind: "window-aggregate", groupBy, aggregates, windows },
      inputs: [{ flow, keys }],
      output: { columns: [...groupBy, ...aggregates.map(({ output }) => output), bounds.start, bounds.end], roles },
      shape: {
        groups: lowering.identities.columns(groupBy),
        aggregates: describe(aggregates, lowering),
        window: `${bounds.window.description}, ${windows.kind}`,
      },
    },
    lowering,
  );
}

/** Leaves the flow with `others` and the calls' arguments, and gives the calls in the order in which they are stored. */
function withArguments(
  input: Flow,
  others: readonly ColumnRef[],
  given: readonly AggregateCall[],
  lowering: Lowering,
): [Flow, AggregateCall[]] {
  const { identities } = lowering;
  const { calls, assignments, columns } = withColumnArguments(given, lowering);
  const read = withoutRepeats([...others, ...columns]);
  const computed = extend(
    readyToEvaluate(
      input,
      assignments.map(({ expr }) => expr),
      lowering,
    ),
    assignments,
    lowering,
  );
  const flow = withExactRetractions(
    narrow(computed, withoutRepeats([...read, ...(computed.uniqueKey ?? [])])),
    lowering,
  );
  for (const call of calls) identities.define(call.output, identities.call(call));
  return [narrow(flow, read), sortedBy(calls, identities.call)];
}

function describe(aggregates: readonly AggregateCall[], { identities }: Lowering): string {
  return aggregates.map(identities.call).join(", ") || "none";
}
