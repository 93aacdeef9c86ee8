import { assert } from "../../../common/assert.js";
import type { StatefulOperator } from "../../../planner/stream-operators.js";
import type { StreamOperator, StreamOperatorContext } from "./stream-operator.js";

type Kind = StatefulOperator["kind"];
type Factory<Spec> = (spec: Spec, context: StreamOperatorContext) => StreamOperator;

const factories: { readonly [K in Kind]?: Factory<Extract<StatefulOperator, { kind: K }>> } = {};

export function createStatefulOperator(spec: StatefulOperator, context: StreamOperatorContext): StreamOperator {
  const create = factories[spec.kind] as Factory<StatefulOperator> | undefined;
  assert(create, `there is an operator of the kind ${spec.kind}`);
  return create(spec, context);
}
