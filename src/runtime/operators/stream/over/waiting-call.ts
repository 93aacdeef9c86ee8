import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { WindowCall } from "../../../../expr/expr.js";
import type { StreamLayout, TimeAttribute } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import type { Table } from "../../../state/table.js";
import { CallArguments } from "../aggregates/call-arguments.js";
import { millisecondsOf } from "../stream-input.js";

/** What one call needs of each row that waits for its turn. */
export class WaitingCall {
  /** How far before its row's time a bounded RANGE starts. */
  readonly reaches: NumberCell;
  private readonly reader: CallArguments;
  private readonly args: RowCell;
  private range: { readonly times: ArrayLike<number>; readonly starts: ArrayLike<number> } | null = null;

  constructor(
    private readonly call: WindowCall,
    private readonly input: StreamLayout,
    private readonly time: TimeAttribute,
    waiting: Table,
  ) {
    this.reader = new CallArguments(call, input);
    this.args = waiting.row(typesOf(call.args));
    this.reaches = waiting.number();
  }

  open(batch: Batch): void {
    const { input, time } = this;
    const { start } = this.call.frame;
    this.reader.open(batch);
    if (start.kind !== "value") return;
    this.range = {
      times: millisecondsOf(input, time.column, batch),
      starts: millisecondsOf(input, start.limit, batch),
    };
  }

  store(item: number, row: number): void {
    const args = this.reader.at(row);
    if (args !== null) this.args.set(item, args);
    if (this.range !== null) this.reaches.set(item, this.range.times[row] - this.range.starts[row]);
  }

  argsOf(item: number): Encoded | null {
    return this.args.has(item) ? this.args.get(item) : null;
  }
}
