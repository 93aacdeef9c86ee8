import { and } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import { TRUE } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { outputIdsOf, outputsOf, readsOnly } from "../columns.js";
import { type JoinCondition, splitJoinCondition } from "../conditions.js";
import type { HashJoinOperator, JoinKey } from "../operators.js";
import type { Join } from "../plan.js";
import {
  append,
  type Flow,
  isSingleTask,
  materialise,
  type Partitioning,
  type Routing,
  routingTo,
  send,
  shuffle,
  withAliases,
} from "./flow.js";
import { inOneStage, type Lowering } from "./lowering.js";

type OperatorType = HashJoinOperator["type"];

/** The operator for each type of join, by the side that is built into the table. */
const OPERATOR_TYPES: Record<"left" | "right", Partial<Record<Join["type"], OperatorType>>> = {
  right: {
    inner: "inner",
    left: "probe-outer",
    full: "full",
    semi: "semi",
    anti: "anti",
    mark: "mark",
    single: "single",
  },
  left: { inner: "inner", left: "build-outer", full: "full", semi: "build-semi", anti: "build-anti" },
};

export function lowerJoin(plan: Join, lowering: Lowering): Flow {
  const { build: buildSide, broadcast } = lowering.costs.strategyOf(plan);
  const probeSide = buildSide === "left" ? "right" : "left";
  const type = OPERATOR_TYPES[buildSide][plan.type]!;
  const condition = withSomeKey(plan, splitJoinCondition(plan));
  const [[probeRows, probeKeys], [buildRows, buildKeys]] = ([probeSide, buildSide] as const).map((side) => {
    const exprs = condition.keys.map((key) => key[side]);
    return materialise(lowering.lower(plan[side]), exprs, lowering);
  });
  const keys = condition.keys.map(({ nullsEqual }, at) => ({ probe: probeKeys[at], build: buildKeys[at], nullsEqual }));

  const [probeCount, buildCount] = [plan[probeSide], plan[buildSide]].map((side) => lowering.estimate(side).rows);
  const [probe, routing]: [Flow, Routing] = broadcast
    ? [probeRows, { kind: "broadcast" }]
    : partition(probeRows, keys, keys.length === 0 ? 1 : lowering.sizing.tasksFor(probeCount + buildCount));
  const { exchanges, columns: buildColumns } = send(inOneStage(buildRows, buildCount, lowering), routing, true);
  const residual: Expr | null = condition.residual.length > 0 ? and(condition.residual) : null;
  const operator = {
    kind: "hash-join",
    type,
    build: exchanges[0],
    buildColumns,
    keys,
    residual,
    mark: plan.mark,
  } as const;
  return { ...append(probe, operator, outputsOf(plan)), partitioning: partitioningAfter(type, probe, keys) };
}

/** Without keys every pair is tried. Making a key of what the left row alone decides spares the rows that fail it. */
function withSomeKey(plan: Join, condition: JoinCondition): JoinCondition {
  const isOnLeft = (conjunct: Expr): boolean => isSafe(conjunct) && readsOnly(conjunct, outputIdsOf(plan.left));
  if (condition.keys.length > 0 || plan.type === "full" || !condition.residual.some(isOnLeft)) return condition;
  return {
    keys: [{ left: and(condition.residual.filter(isOnLeft)), right: TRUE, nullsEqual: false }],
    residual: condition.residual.filter((conjunct) => !isOnLeft(conjunct)),
  };
}

/** Gives the probe side partitioned by some of the keys, and the routing that sends build rows to the same tasks. */
function partition(probe: Flow, keys: readonly JoinKey[], tasks: number): [Flow, Routing] {
  if (isSingleTask(probe) && tasks === 1) return [probe, { kind: "gather" }];
  const existing = probe.partitioning?.map((equal) => keys.find((key) => equal.includes(key.probe.id))?.build);
  if (existing?.every((key) => key !== undefined)) return [probe, { kind: "hash", keys: existing }];
  const [probeKeys, buildKeys] = [keys.map((key) => key.probe), keys.map((key) => key.build)];
  return [shuffle(probe, probeKeys, tasks), routingTo(tasks, buildKeys)];
}

/** A side's keys still say where a row is unless that side can be padded with NULLs. */
function partitioningAfter(type: OperatorType, probe: Flow, keys: readonly JoinKey[]): Partitioning | null {
  if (type === "full") return null;
  if (type !== "inner" && !type.startsWith("build-")) return probe.partitioning;
  const both = withAliases(
    probe.partitioning,
    keys.map((key) => [key.probe, key.build]),
  );
  if (type === "inner") return both;
  return both?.map((equal, index) => equal.slice(probe.partitioning![index].length)) ?? null;
}
