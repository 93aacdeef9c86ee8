import type { Batch } from "../../../../data/batch.js";
import type { Stateful, WindowAggregate } from "../../../../planner/stream-operators.js";
import { NONE } from "../../../state/part.js";
import { Aggregates } from "../aggregates/aggregates.js";
import { millisecondsOf } from "../stream-input.js";
import { WindowClock } from "../window-clock.js";
import { WindowGroups } from "./window-groups.js";
import { WindowedOperator } from "./windowed-operator.js";

type Spec = Stateful & WindowAggregate & { readonly windows: { readonly kind: "attached" } };

/** Aggregates rows that carry their window's bounds, which are then part of the group's key. */
export class AttachedAggregation extends WindowedOperator<Spec> {
  protected readonly clock = new WindowClock(this.spec.windows.domain, this.spec.windows.isLocalTime, this.context);
  private readonly bounds = [this.spec.windows.start, this.spec.windows.end];
  private readonly groups = new WindowGroups(this.state, this.input, [...this.spec.groupBy, ...this.bounds]);
  private readonly writeGroup = this.groups.writerOf(this.spec.groupBy, this.output);
  private readonly writeBounds = this.groups.writerOf(this.bounds, this.output);
  protected readonly timers = this.groups.table.timers();
  private readonly aggregates = new Aggregates(this.spec.aggregates, this.input, this.groups.table, this.context);

  process(batch: Batch): Batch[] {
    const { groups, aggregates, timers } = this;
    const { windows } = this.spec;
    const ends = millisecondsOf(this.input, windows.end, batch);
    // In processing time no row is late: the results of an earlier window come only once the clock has passed its end.
    const closed = windows.domain === "event" ? this.clock.closedUpTo() : -Infinity;
    const keys = groups.keysOf(batch);
    let late = 0;
    const entries = new Int32Array(batch.length).fill(NONE);
    for (let row = 0; row < batch.length; row++) {
      if (ends[row] <= closed) {
        late++;
        continue;
      }
      entries[row] = keys.entryOf(row);
      timers.setIfSooner(entries[row], ends[row]);
    }
    aggregates.addBatch(batch, entries);
    this.countLate(late);
    return [];
  }

  protected close(group: number): void {
    if (!this.aggregates.isEmpty(group)) {
      this.writeGroup(group);
      this.aggregates.write(group, this.output);
      this.writeBounds(group);
      this.output.endRow();
    }
    this.groups.table.remove(group);
  }
}
