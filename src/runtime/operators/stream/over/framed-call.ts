import { typesOf } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import type { WindowCall } from "../../../../expr/expr.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import { ItemList } from "../../../state/lists.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator } from "../aggregates/aggregator.js";
import { createAggregator } from "../aggregates/create-aggregator.js";
import type { Place, RunningCall } from "./running-call.js";

/** An aggregate over a frame that ends at the current row. Rows are retracted as its start passes them. */
export class FramedCall implements RunningCall {
  private readonly aggregator: Aggregator;
  /** The rows of a bounded frame. A position is a time in a RANGE, and else a row number. */
  private readonly inside: ItemList;
  private readonly args: RowCell;
  private readonly positions: NumberCell;
  private readonly isBounded: boolean;

  constructor(
    private readonly call: WindowCall,
    keys: Table,
    context: FunctionContext,
  ) {
    this.isBounded = call.frame.start.kind !== "unbounded";
    this.inside = new ItemList(keys);
    this.args = this.inside.row(typesOf(call.args));
    this.positions = this.inside.number();
    this.aggregator = createAggregator(call, keys, this.isBounded, context);
  }

  meetPeer(key: number, args: Encoded | null, time: number): void {
    if (this.call.frame.unit === "range") this.enter(key, args, time);
  }

  result(key: number, args: Encoded | null, { rowNumber, time }: Place, reachMs: number): Value {
    const { unit, start } = this.call.frame;
    if (unit === "range") this.leaveBefore(key, time - reachMs);
    else {
      this.enter(key, args, rowNumber);
      this.leaveBefore(key, rowNumber + (start.kind === "offset" ? start.rows : 0));
    }
    return this.aggregator.result(key);
  }

  private enter(key: number, args: Encoded | null, position: number): void {
    if (args === null) return;
    this.aggregator.add(key, args, 1);
    if (!this.isBounded) return;
    const item = this.inside.append(key);
    this.args.set(item, args);
    this.positions.set(item, position);
  }

  private leaveBefore(key: number, position: number): void {
    const { inside } = this;
    while (inside.count(key) > 0 && this.positions.get(inside.first(key)) < position) {
      this.aggregator.add(key, this.args.get(inside.first(key)), -1);
      inside.remove(inside.first(key));
    }
  }
}
