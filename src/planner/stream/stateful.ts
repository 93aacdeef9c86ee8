import { SqlError } from "../../common/errors.js";
import { DELETE, UPDATE_BEFORE } from "../../data/row-kind.js";
import { TINYINT } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { ColumnRef } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import type { Stateful, StatefulOperator, StateIdentity, StreamInput } from "../stream-operators.js";
import { keyedPlace, shuffle } from "./exchanges.js";
import { type Facts, NO_ROLES } from "./facts.js";
import { append, byKeys, modeOf, newUpdates, send, startFlow } from "./flow.js";
import { sortedBy } from "./identities.js";
import type { Flow, JobLowering } from "./lowering.js";

type Particulars<Operator> = Operator extends unknown ? Omit<Operator, keyof Stateful> : never;

export interface StatefulStep {
  readonly operator: Particulars<StatefulOperator>;
  readonly inputs: readonly KeyedFlow[];
  /** Unless they are given, there are no roles, no unique key and no updates. */
  readonly output: Pick<Facts, "columns"> & Partial<Facts>;
  /** The keys and each input's changelog mode are added to this. */
  readonly shape: StateIdentity["shape"];
}

export interface KeyedFlow {
  readonly flow: Flow;
  readonly keys: readonly ColumnRef[];
}

/** Shuffles each input by its keys, and adds an operator that keeps state. */
export function addStateful({ operator, inputs, output, shape }: StatefulStep, lowering: JobLowering): Flow {
  const { identities, uidPrefix, ttlMs } = lowering;
  const tables = [...new Set(inputs.flatMap(({ flow }) => flow.tables))].sort();
  const facts: Facts = {
    ...{ updates: null, roles: NO_ROLES, uniqueKey: null, partitioning: inputs[0].keys, unstable: new Set(), tables },
    ...output,
    filters: [],
  };
  const filters = inputs.flatMap(({ flow }) => flow.filters ?? []);
  const textOf = (some: typeof filters): string => [...new Set(some.map(({ text }) => text))].sort().join(" AND ");
  // Under another such filter, a stored row would never be taken back, or one that was never stored would be.
  const onUpdates = textOf(filters.filter((filter) => filter.onUpdates));
  const identity = identities.create(
    `${uidPrefix}${operator.kind}(${tables.join(", ")})`,
    {
      keys: inputs.map(({ keys }) => identities.columns(keys)).join(" = "),
      input: inputs.map(({ flow }) => modeOf(flow)).join(" and "),
      ...(onUpdates !== "" && { "filter on updates": onUpdates }),
      ...shape,
    },
    textOf(filters),
  );
  const layoutOf = ({ columns, updates }: Facts): Omit<StreamInput, "keys"> => ({
    columns,
    rowKind: updates?.rowKind ?? null,
  });
  const layouts = { inputs: inputs.map(({ flow, keys }) => ({ ...layoutOf(flow), keys })), output: layoutOf(facts) };
  const stateful = { ...operator, ...layouts, identity, ttlMs };
  return append(receive(inputs, lowering), stateful, { ...facts, recordKey: null }, lowering);
}

function receive(inputs: readonly KeyedFlow[], lowering: JobLowering): Flow {
  const [first] = inputs;
  if (inputs.length === 1) return shuffle(first.flow, first.keys, lowering);
  const flows = inputs.map(({ flow }) => flow);
  const links = inputs.map(({ flow, keys }) => send(flow, byKeys(flow, keys), lowering));
  return startFlow({ kind: "links", inputs: links }, first.flow, keyedPlace(flows, first.keys, lowering));
}

/** The flow as an operator should store it. */
export function inStoredOrder(flow: Flow, { identities }: JobLowering): Flow {
  return { ...flow, columns: sortedBy(flow.columns, identities.typed) };
}

/** Gives a flow whose retractions repeat their rows exactly, as an operator that keeps state needs. */
export function withExactRetractions(flow: Flow, lowering: JobLowering): Flow {
  const unstable = unstableColumnOf(flow);
  if (unstable === undefined) return flow;
  if (flow.uniqueKey !== null)
    return normalise(asUpserts(flow, flow.updates!.paired, lowering), flow.uniqueKey, lowering);
  throw new SqlError(`${describeUnstable(unstable, flow)} Leave it out, or select a unique key with it.`);
}

export function unstableColumnOf({ columns, unstable }: Facts): ColumnRef | undefined {
  return columns.find(({ id }) => unstable.has(id));
}

export function describeUnstable({ name }: ColumnRef, { updates }: Facts): string {
  return (
    `When ${updates?.cause.operator} takes a row back, '${name}' does not have the value that it had, ` +
    "since it comes from the clock, from chance or from a message's metadata."
  );
}

/** Without UPDATE_BEFORE: it is dropped if its UPDATE_AFTER is sure to replace the row, and otherwise deletes it. */
export function asUpserts(flow: Flow, isReplaced: boolean, lowering: JobLowering): Flow {
  const updates = { ...flow.updates!, mode: "upsert" } as const;
  const isBefore = call("=", [updates.rowKind, literal(TINYINT, UPDATE_BEFORE)]);
  if (isReplaced) return append(flow, { kind: "filter", condition: call("NOT", [isBefore]) }, { updates }, lowering);
  const rowKind = lowering.newColumn(updates.rowKind);
  const assignments = [{ output: rowKind, expr: call("CASE", [isBefore, literal(TINYINT, DELETE), updates.rowKind]) }];
  return append(flow, { kind: "project", assignments }, { updates: { ...updates, rowKind } }, lowering);
}

/** Turns upserts by `keys` into a stream that retracts. */
export function normalise(upserts: Flow, keys: readonly ColumnRef[], lowering: JobLowering): Flow {
  const flow = inStoredOrder(upserts, lowering);
  const { columns, roles } = flow;
  const output = { columns, roles, uniqueKey: keys, updates: newUpdates(flow.updates!.cause, true, lowering) };
  const shape = { columns: lowering.identities.columns(columns) };
  return addStateful({ operator: { kind: "normalise-upserts" }, inputs: [{ flow, keys }], output, shape }, lowering);
}
