import type { Stateful, WindowAggregate } from "../../../../planner/stream-operators.js";
import type { StreamOperator, StreamOperatorContext } from "../stream-operator.js";
import { AttachedAggregation } from "./attached-aggregation.js";
import { SessionAggregation } from "./session-aggregation.js";
import { SlicedAggregation } from "./sliced-aggregation.js";
import { Slicing } from "./slicing.js";

export function windowAggregate(spec: Stateful & WindowAggregate, context: StreamOperatorContext): StreamOperator {
  const { windows } = spec;
  if (windows.kind === "attached") return new AttachedAggregation({ ...spec, windows }, context);
  const { time, shape } = windows;
  if (shape.kind === "session") return new SessionAggregation({ ...spec, time, gapMs: shape.gapMs }, context);
  return new SlicedAggregation({ ...spec, time, slicing: new Slicing(shape) }, context);
}
