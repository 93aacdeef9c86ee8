import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { WindowAggregate } from "../../../../planner/stream-operators.js";
import { ItemMap } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import { Aggregates } from "../aggregates/aggregates.js";
import { columnPicker } from "../stream-input.js";
import { SessionOperator, type SessionSpec } from "./session-operator.js";

/** As in Flink, a retraction leaves its session's bounds as they are. */
export class SessionAggregation extends SessionOperator<SessionSpec & WindowAggregate> {
  private readonly groupColumnsOf = columnPicker(this.input, this.spec.groupBy);
  private readonly groups = new ItemMap(this.sessions, typesOf(this.spec.groupBy), "equal");
  private readonly aggregates = new Aggregates(this.spec.aggregates, this.input, this.groups, this.context, {
    merges: true,
  });

  protected open(batch: Batch): (row: number, session: number) => void {
    const { groups, aggregates } = this;
    const columns = this.groupColumnsOf(batch);
    aggregates.open(batch);
    // Then a session has one group, which needs no looking up.
    const isGroupedByKeys = this.spec.groupBy.every(({ id }) => this.input.keys.some((key) => key.id === id));
    return (row, session) => {
      const only = isGroupedByKeys ? groups.first(session) : NONE;
      aggregates.add(only !== NONE ? only : groups.add(session, groups.codec.encode(columns, row)), row);
    };
  }

  protected merge(session: number, later: number): void {
    const { groups } = this;
    for (let group = groups.first(later); group !== NONE; group = groups.next(group)) {
      this.aggregates.merge(groups.add(session, groups.key(group)), group);
    }
  }

  protected write(session: number, start: number, end: number): boolean {
    const { groups, aggregates, output } = this;
    const group = groups.first(session);
    if (!aggregates.isEmpty(group)) {
      aggregates
        .write(group, output.encoded(groups.key(group)))
        .value(start)
        .value(end)
        .endRow();
    }
    groups.remove(group);
    return groups.count(session) === 0;
  }
}
