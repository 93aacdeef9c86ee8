import type { Value } from "../../../../data/value.js";
import type { FrameBound, WindowCall } from "../../../../expr/expr.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import { ItemList } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator } from "../aggregates/aggregator.js";
import { createAggregator } from "../aggregates/create-aggregator.js";
import { typesOf } from "../stream-input.js";
import type { Place, RunningCall } from "./running-call.js";

/** Arguments in the order of their rows, each with its row's position: a time in a RANGE, and else a row number. */
class Queue {
  readonly items: ItemList;
  readonly args: RowCell;
  readonly positions: NumberCell;

  constructor(keys: Table, call: WindowCall) {
    this.items = new ItemList(keys);
    this.args = this.items.row(typesOf(call.args));
    this.positions = this.items.number();
  }

  push(key: number, args: Encoded, position: number): void {
    const item = this.items.append(key);
    this.args.set(item, args);
    this.positions.set(item, position);
  }

  /** The first item if its position is at most `limit`, or NONE. */
  headUpTo(key: number, limit: number): number {
    const item = this.items.first(key);
    return item !== NONE && this.positions.get(item) <= limit ? item : NONE;
  }
}

/** An aggregate over a moving frame: rows are added as they enter it, and retracted as they leave. */
export class FramedCall implements RunningCall {
  private readonly aggregator: Aggregator;
  /** Rows that the end of the frame has not reached, and rows that its start has not passed. */
  private readonly ahead: Queue | null;
  private readonly inside: Queue | null;

  constructor(
    private readonly call: WindowCall,
    keys: Table,
    context: FunctionContext,
  ) {
    this.ahead = call.frame.end.kind === "current" ? null : new Queue(keys, call);
    this.inside = call.frame.start.kind === "unbounded" ? null : new Queue(keys, call);
    this.aggregator = createAggregator(call, keys, this.inside !== null, context);
  }

  meetPeer(key: number, args: Encoded | null, time: number): void {
    if (this.call.frame.unit === "range") this.meet(key, args, time);
  }

  result(key: number, args: Encoded | null, { rowNumber }: Place, startMs: number, endMs: number): Value {
    const { unit, start, end } = this.call.frame;
    if (unit === "range") this.move(key, startMs, endMs);
    else {
      this.meet(key, args, rowNumber);
      this.move(key, rowNumber + offsetOf(start), rowNumber + offsetOf(end));
    }
    return this.aggregator.result(key);
  }

  private meet(key: number, args: Encoded | null, position: number): void {
    if (args === null) return;
    if (this.ahead === null) this.enter(key, args, position);
    else this.ahead.push(key, args, position);
  }

  private enter(key: number, args: Encoded, position: number): void {
    this.aggregator.add(key, args, 1);
    this.inside?.push(key, args, position);
  }

  private move(key: number, first: number, last: number): void {
    const { ahead, inside } = this;
    for (let item; ahead !== null && (item = ahead.headUpTo(key, last)) !== NONE; ahead.items.remove(item)) {
      this.enter(key, ahead.args.get(item), ahead.positions.get(item));
    }
    for (let item; inside !== null && (item = inside.headUpTo(key, first - 1)) !== NONE; inside.items.remove(item)) {
      this.aggregator.add(key, inside.args.get(item), -1);
    }
  }
}

function offsetOf(bound: FrameBound): number {
  return bound.kind === "offset" ? bound.rows : 0;
}
