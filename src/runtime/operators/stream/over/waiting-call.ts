import type { Batch } from "../../../../data/batch.js";
import type { FrameBound, WindowCall } from "../../../../expr/expr.js";
import type { StreamLayout, TimeAttribute } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import type { Table } from "../../../state/table.js";
import { CallArguments } from "../aggregates/call-arguments.js";
import { millisecondsOf, typesOf } from "../stream-input.js";

/** How far before its row's time one bound of a RANGE lies, for each row that waits for its turn. */
class Reach {
  private readonly stored: NumberCell | null;
  private times: ArrayLike<number> = [];
  private limits: ArrayLike<number> = [];

  constructor(
    private readonly bound: FrameBound,
    waiting: Table,
  ) {
    this.stored = bound.kind === "value" ? waiting.number() : null;
  }

  open(input: StreamLayout, time: TimeAttribute, batch: Batch): void {
    if (this.bound.kind !== "value") return;
    this.times = millisecondsOf(input, time.column, batch);
    this.limits = millisecondsOf(input, this.bound.limit, batch);
  }

  store(item: number, row: number): void {
    this.stored?.set(item, this.times[row] - this.limits[row]);
  }

  of(item: number): number {
    return this.stored?.get(item) ?? (this.bound.kind === "unbounded" ? Infinity : 0);
  }
}

/** What one call needs of each row that waits for its turn. */
export class WaitingCall {
  readonly start: Reach;
  readonly end: Reach;
  private readonly reader: CallArguments;
  private readonly args: RowCell;

  constructor(
    call: WindowCall,
    private readonly input: StreamLayout,
    private readonly time: TimeAttribute,
    waiting: Table,
  ) {
    this.reader = new CallArguments(call, input);
    this.args = waiting.row(typesOf(call.args));
    this.start = new Reach(call.frame.start, waiting);
    this.end = new Reach(call.frame.end, waiting);
  }

  open(batch: Batch): void {
    this.reader.open(batch);
    for (const reach of [this.start, this.end]) reach.open(this.input, this.time, batch);
  }

  store(item: number, row: number): void {
    const args = this.reader.at(row);
    if (args !== null) this.args.set(item, args);
    this.start.store(item, row);
    this.end.store(item, row);
  }

  argsOf(item: number): Encoded | null {
    return this.args.has(item) ? this.args.get(item) : null;
  }
}
