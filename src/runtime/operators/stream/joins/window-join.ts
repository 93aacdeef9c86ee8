import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { Stateful, WindowJoin } from "../../../../planner/stream-operators.js";
import { ItemList } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import { columnPicker } from "../stream-input.js";
import { WindowKeyedOperator } from "../window-keyed-operator.js";
import { JoinRules, LEFT, RIGHT } from "./join-rules.js";

export class WindowJoining extends WindowKeyedOperator<Stateful & WindowJoin> {
  private readonly rules = new JoinRules(this.spec, this.output, this.context);
  private readonly sides = this.spec.inputs.map((input) => {
    const items = new ItemList(this.windows);
    return { keyColumnsOf: columnPicker(input, input.keys), items, rows: items.row(typesOf(input.columns)) };
  });
  private readonly isUnmatchable = this.windows.number();

  process(batch: Batch, side: number): Batch[] {
    const { items, rows, keyColumnsOf } = this.sides[side];
    const keyColumns = keyColumnsOf(batch);
    this.forEachTimelyRow(batch, side, (window, row) => {
      rows.set(items.append(window), rows.codec.encode(batch.columns, row));
      if (this.rules.isUnmatchable(keyColumns, row)) this.isUnmatchable.set(window, 1);
    });
    return [];
  }

  protected *close(window: number): Iterable<Batch> {
    const { rules } = this;
    const [left, right] = this.sides;
    const firstCandidate = this.isUnmatchable.get(window) === 1 ? NONE : right.items.first(window);
    const matchedRight = new Set<number>();
    for (let item = left.items.first(window); item !== NONE; item = left.items.next(item)) {
      const row = left.rows.get(item);
      const isMatch = rules.matcherOf(LEFT, row);
      let found = 0;
      for (let other = firstCandidate; other !== NONE; other = right.items.next(other)) {
        if (this.tired()) yield this.pause();
        if (!isMatch(right.rows.get(other))) continue;
        rules.checkMatches(LEFT, ++found);
        if (!rules.givesPairs) break;
        rules.givePair(LEFT, row, right.rows.get(other));
        if (this.spec.type === "full") matchedRight.add(other);
      }
      rules.giveAlone(LEFT, row, found > 0);
      if (this.tired()) yield this.pause();
    }
    if (this.spec.type !== "full") return;
    for (let item = right.items.first(window); item !== NONE; item = right.items.next(item)) {
      rules.giveAlone(RIGHT, right.rows.get(item), matchedRight.has(item));
      if (this.tired()) yield this.pause();
    }
  }
}
