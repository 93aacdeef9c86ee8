import { assert } from "../../../common/assert.js";
import type { StatefulOperator } from "../../../planner/stream-operators.js";
import { GroupAggregation } from "./group-aggregate.js";
import { OverAggregation } from "./over/stream-over.js";
import type { StreamOperator, StreamOperatorContext } from "./stream-operator.js";
import { RowsInSessions } from "./windows/session-rows.js";
import { windowAggregate } from "./windows/window-aggregate.js";

type Kind = StatefulOperator["kind"];
type Factory<Spec> = (spec: Spec, context: StreamOperatorContext) => StreamOperator;

const factories: { readonly [K in Kind]?: Factory<Extract<StatefulOperator, { kind: K }>> } = {
  "group-aggregate": (spec, context) => new GroupAggregation(spec, context),
  "window-aggregate": windowAggregate,
  "session-rows": (spec, context) => new RowsInSessions(spec, context),
  "stream-over": (spec, context) => new OverAggregation(spec, context),
};

export function createStatefulOperator(spec: StatefulOperator, context: StreamOperatorContext): StreamOperator {
  const create = factories[spec.kind] as Factory<StatefulOperator> | undefined;
  assert(create, `there is an operator of the kind ${spec.kind}`);
  return create(spec, context);
}
