import type { Batch } from "../../../../data/batch.js";
import type { Stateful, WindowRank } from "../../../../planner/stream-operators.js";
import { NONE } from "../../../state/part.js";
import { WindowKeyedOperator } from "../window-keyed-operator.js";
import { RankedRows } from "./ranked-rows.js";

export class WindowRanking extends WindowKeyedOperator<Stateful & WindowRank> {
  private readonly ranked = new RankedRows(this.windows, this.spec, this.spec.inputs[0]);

  process(batch: Batch): Batch[] {
    const { ranked } = this;
    const sortColumns = ranked.sortColumnsOf(batch);
    this.forEachTimelyRow(batch, 0, (window, row) => {
      if (!ranked.mayRank(window, sortColumns, row, this.spec.keepsLast)) return;
      if (this.spec.keepsLast && ranked.items.count(window) > 0) ranked.remove(ranked.items.first(window));
      ranked.insert(window, batch, sortColumns, row);
      const last = ranked.lastWithin(window, this.spec.last);
      while (ranked.items.last(window) !== last) ranked.remove(ranked.items.last(window));
    });
    return [];
  }

  protected *close(window: number): Iterable<Batch> {
    const { ranked, output } = this;
    const first = ranked.after(window, ranked.lastWithin(window, this.spec.first - 1));
    for (let item = first; item !== NONE; item = ranked.items.next(item)) {
      output.encoded(ranked.rows.get(item));
      if (this.spec.givesRank) output.value(ranked.rankOf(item));
      output.endRow();
      if (this.tired()) yield this.pause();
    }
  }
}
