import { assert } from "../../common/assert.js";
import { INSERT } from "../../data/row-kind.js";
import { isTimestamp, TINYINT } from "../../data/types.js";
import type { ColumnId } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { idsOf, outputsOf } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { Filter, Plan, SetOperation, Values } from "../plan.js";
import type { Facts, Role, Windowing } from "./facts.js";
import { append, narrow, newUpdates, project, startFlow } from "./flow.js";
import { DEFAULT_GROUP } from "./graph-builder.js";
import { lowerAggregate } from "./lower-aggregate.js";
import { lowerJoin } from "./lower-join.js";
import { lowerMatch } from "./lower-match.js";
import { lowerOver, lowerSort } from "./lower-ordered.js";
import { lowerLimit, lowerRanking } from "./lower-rank.js";
import { lowerTemporalJoin } from "./lower-temporal-join.js";
import { lowerTimeWindow } from "./lower-time-window.js";
import type { Flow, Lowering } from "./lowering.js";
import { addRowStep, filterRows } from "./row-steps.js";

/** Gives a flow with the plan's columns, but for a rank that nothing reads. */
export function lowerNode(plan: Plan, lowering: Lowering): Flow {
  const flow = lowerByKind(plan, lowering);
  const present = idsOf(flow.columns);
  return narrow(
    flow,
    outputsOf(plan).filter(({ id }) => present.has(id)),
  );
}

function lowerByKind(plan: Plan, lowering: Lowering): Flow {
  switch (plan.kind) {
    case "scan":
      return lowering.scan(plan, []);
    case "values":
      return lowerValues(plan, lowering);
    case "filter":
      return lowerFilter(plan, lowering);
    case "project":
    case "expand":
    case "unnest":
      return addRowStep(lowering.lower(plan.input), plan, lowering);
    case "set-operation":
      return lowerUnion(plan, lowering);
    case "time-window":
      return lowerTimeWindow(plan, lowering.lower(plan.input), lowering);
    case "aggregate":
      return lowerAggregate(plan, lowering);
    case "join":
      return lowerJoin(plan, lowering);
    case "temporal-join":
      return lowerTemporalJoin(plan, lowering);
    case "over":
      return lowerOver(plan, lowering.lower(plan.input), lowering);
    case "match-recognize":
      return lowerMatch(plan, lowering);
    case "sort":
      return lowerSort(plan, lowering);
    case "limit":
      return lowerLimit(plan, lowering);
    default:
      assert(false, `no ${plan.kind} is left to lower`);
  }
}

function lowerFilter(plan: Filter, lowering: Lowering): Flow {
  const { input } = plan;
  if (input.kind === "over") return lowerRanking(plan, input, lowering);
  const conditions = conjunctsOf(plan.condition);
  const flow = input.kind === "scan" ? lowering.scan(input, conditions.filter(isSafe)) : lowering.lower(input);
  return filterRows(flow, conditions, lowering);
}

function lowerValues({ columns, rows }: Values, { identities, uidPrefix, placement }: Lowering): Flow {
  for (const column of columns) identities.define(column, "VALUES");
  const identity = identities.create(`${uidPrefix}values`, {});
  // This may be what a condition that never holds has left of a table with a watermark.
  const times = rows.length === 0 ? columns.filter(({ type }) => isTimestamp(type) && type.precision <= 3) : [];
  const roles: Facts["roles"] = new Map(times.map(({ id }) => [id, { kind: "time", domain: "event" }]));
  const facts = {
    columns,
    roles,
    updates: null,
    uniqueKey: null,
    partitioning: null,
    unstable: new Set<ColumnId>(),
    tables: [],
  };
  const place = { parallelism: 1, maxParallelism: 1, slotSharingGroup: placement.slotSharingGroup ?? DEFAULT_GROUP };
  return startFlow({ kind: "leaf", name: "Values", source: { kind: "stream-values", identity, rows } }, facts, place);
}

function lowerUnion({ inputs, columns }: SetOperation, lowering: Lowering): Flow {
  const flows = inputs.map((input) => {
    const assignments = columns.map((output, index) => ({ output, expr: input.columns[index] }));
    return project(lowering.lower(input.plan), assignments, lowering);
  });
  columns.forEach((column, index) => {
    lowering.identities.defineChoice(
      column,
      inputs.map((input) => input.columns[index]),
    );
  });
  const cause = flows.find((flow) => flow.updates !== null)?.updates?.cause;
  const updates = cause ? newUpdates(cause, false, lowering) : null;
  const withRowKind = (flow: Flow): Flow => {
    if (updates === null) return flow;
    const assignments = [{ output: updates.rowKind, expr: flow.updates?.rowKind ?? literal(TINYINT, INSERT) }];
    return append(flow, { kind: "project", assignments }, { updates }, lowering);
  };
  return {
    branches: flows.flatMap((flow) => withRowKind(flow).branches),
    columns,
    updates,
    roles: commonRoles(flows),
    uniqueKey: null,
    partitioning: null,
    unstable: new Set(flows.flatMap(({ unstable }) => [...unstable])),
    tables: [...new Set(flows.flatMap(({ tables }) => tables))].sort(),
    filters: flows.flatMap(({ filters }) => filters ?? []),
  };
}

function commonRoles([first, ...others]: readonly Facts[]): Facts["roles"] {
  const scaleOf = (window?: Windowing): string => `${window?.domain} ${window?.isLocalTime}`;
  const roles = new Map<ColumnId, Role>();
  for (const [id, role] of first.roles) {
    const alike = others.map((other) => other.roles.get(id));
    if (alike.some((each) => each?.kind !== role.kind)) continue;
    const sharesWindow = alike.every((each) => scaleOf(each?.window) === scaleOf(role.window));
    if (role.kind !== "time") {
      if (sharesWindow) roles.set(id, role);
    } else if (alike.every((each) => each?.kind === "time" && each.domain === role.domain)) {
      roles.set(id, sharesWindow ? role : { kind: "time", domain: role.domain });
    }
  }
  return roles;
}
