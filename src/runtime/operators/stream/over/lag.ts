import { DataError } from "../../../../common/errors.js";
import { typesOf } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import type { WindowCall } from "../../../../expr/expr.js";
import { constantOf } from "../../../../expr/literal.js";
import type { Encoded } from "../../../state/bytes.js";
import type { RowCell } from "../../../state/cells.js";
import { NONE } from "../../../state/part.js";
import { RowCodec } from "../../../state/row-codec.js";
import { TimedItems } from "../../../state/sorted-items.js";
import type { Table } from "../../../state/table.js";
import type { Place, RunningCall } from "./running-call.js";

/** Keeps as many values as the offset reaches back: all of them, if it is not a constant. */
export class Lag implements RunningCall {
  private readonly codec: RowCodec;
  private readonly history: TimedItems;
  private readonly values: RowCell;
  private readonly depth: number;

  constructor(
    private readonly call: WindowCall,
    keys: Table,
  ) {
    this.codec = new RowCodec(typesOf(call.args));
    this.history = new TimedItems(keys);
    this.values = this.history.row([call.args[0].type]);
    const offset = call.args.length > 1 ? constantOf(call.args[1]) : 1;
    this.depth = offset === undefined ? Infinity : Number(offset);
  }

  result(key: number, args: Encoded, { rowNumber }: Place): Value {
    const { history, codec } = this;
    this.values.set(history.insert(key, rowNumber), codec.encodedAt(args, 0));
    if (history.count(key) > this.depth + 1) history.remove(history.first(key));

    const { length } = this.call.args;
    const offset = length > 1 ? codec.valueAt(args, 1) : 1;
    if (offset === null) return null;
    const rowsBack = Number(offset);
    if (rowsBack < 0) throw new DataError("In a stream, LAG cannot have a negative offset: that row has not come yet.");
    const item = history.find(key, rowNumber - rowsBack);
    if (item !== NONE) return this.values.codec.valueAt(this.values.get(item), 0);
    return length > 2 ? codec.valueAt(args, 2) : null;
  }
}
