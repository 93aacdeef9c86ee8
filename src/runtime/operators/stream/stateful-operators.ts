import type { StatefulOperator } from "../../../planner/stream-operators.js";
import { Deduplication } from "./deduplicate.js";
import { FirstByEventTime } from "./first-by-event-time.js";
import { GroupAggregation } from "./group-aggregate.js";
import { InnerJoining } from "./joins/inner-join.js";
import { IntervalJoining } from "./joins/interval-join.js";
import { RegularJoining } from "./joins/regular-join.js";
import { TemporalJoining } from "./joins/temporal-join.js";
import { WindowJoining } from "./joins/window-join.js";
import { MatchRecognition } from "./match/match-recognize.js";
import { UpsertMaterialisation } from "./materialise-upserts.js";
import { UpsertNormalisation } from "./normalise-upserts.js";
import { OverAggregation } from "./over/stream-over.js";
import { StreamRanking } from "./ranks/stream-rank.js";
import { WindowRanking } from "./ranks/window-rank.js";
import { StreamLimiting } from "./stream-limit.js";
import type { StreamOperator, StreamOperatorContext } from "./stream-operator.js";
import { TimeSorting } from "./time-sort.js";
import { RowsInSessions } from "./windows/session-rows.js";
import { windowAggregate } from "./windows/window-aggregate.js";

type Kind = StatefulOperator["kind"];
type Factory<Spec> = (spec: Spec, context: StreamOperatorContext) => StreamOperator;

const factories: { readonly [K in Kind]: Factory<Extract<StatefulOperator, { kind: K }>> } = {
  "group-aggregate": (spec, context) => new GroupAggregation(spec, context),
  "window-aggregate": windowAggregate,
  "session-rows": (spec, context) => new RowsInSessions(spec, context),
  "stream-over": (spec, context) => new OverAggregation(spec, context),
  "regular-join": (spec, context) => new (spec.type === "inner" ? InnerJoining : RegularJoining)(spec, context),
  "window-join": (spec, context) => new WindowJoining(spec, context),
  "interval-join": (spec, context) => new IntervalJoining(spec, context),
  "temporal-join": (spec, context) => new TemporalJoining(spec, context),
  "stream-rank": (spec, context) => new StreamRanking(spec, context),
  "window-rank": (spec, context) => new WindowRanking(spec, context),
  deduplicate: (spec, context) =>
    spec.time.domain === "event" && spec.output.rowKind === null
      ? new FirstByEventTime(spec, context)
      : new Deduplication(spec, context),
  "time-sort": (spec, context) => new TimeSorting(spec, context),
  "stream-limit": (spec, context) => new StreamLimiting(spec, context),
  "match-recognize": (spec, context) => new MatchRecognition(spec, context),
  "normalise-upserts": (spec, context) => new UpsertNormalisation(spec, context),
  "materialise-upserts": (spec, context) => new UpsertMaterialisation(spec, context),
};

export function createStatefulOperator(spec: StatefulOperator, context: StreamOperatorContext): StreamOperator {
  const create = factories[spec.kind] as Factory<StatefulOperator>;
  return create(spec, context);
}
