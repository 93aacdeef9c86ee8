import { type Batch, type Column, isValid, type NumberColumn } from "../../../../data/batch.js";
import { columnOf } from "../../../../data/builders.js";
import { gatherColumn } from "../../../../data/gather.js";
import { typesOf } from "../../../../data/types.js";
import type { AggregateCall, ColumnRef, Expr } from "../../../../expr/expr.js";
import { valueOf } from "../../../../expr/literal.js";
import type { StreamLayout } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import { RowCodec } from "../../../state/row-codec.js";
import { indexIn } from "../stream-input.js";
import { isDistinct } from "./create-aggregator.js";

/** Reads a call's arguments and filter, which are columns or literals, from one batch at a time. */
export class CallArguments {
  private readonly codec: RowCodec;
  private readonly readers: readonly ((batch: Batch) => Column)[];
  private readonly readFilter: ((batch: Batch) => Column) | null;
  columns: readonly Column[] = [];
  private filter: NumberColumn | null = null;

  constructor(call: AggregateCall, input: StreamLayout) {
    this.codec = new RowCodec(typesOf(call.args), isDistinct(call) ? "equal" : "identical");
    this.readers = call.args.map((arg) => readerOf(arg, input));
    this.readFilter = call.filter && readerOf(call.filter, input);
  }

  open(batch: Batch): void {
    this.columns = this.readers.map((read) => read(batch));
    this.filter = this.readFilter && (this.readFilter(batch) as NumberColumn);
  }

  /** Gives null if the filter leaves the row out. */
  at(row: number): Encoded | null {
    const { filter } = this;
    if (filter !== null && (filter.values[row] === 0 || !isValid(filter.validity, row))) return null;
    return this.encode(row);
  }

  encode(row: number): Encoded {
    return this.codec.encode(this.columns, row);
  }

  /** The signs of a batch's rows, with 0 for those that the filter leaves out. */
  filtered(signs: Int8Array): Int8Array {
    if (this.filter === null) return signs;
    const { values, validity } = this.filter;
    const kept = new Int8Array(signs.length);
    for (let row = 0; row < signs.length; row++) kept[row] = isValid(validity, row) ? signs[row] * values[row] : 0;
    return kept;
  }
}

function readerOf(expr: Expr, input: StreamLayout): (batch: Batch) => Column {
  if (expr.kind === "literal") {
    const single = columnOf(expr.type, [valueOf(expr)]);
    return (batch) => gatherColumn(single, new Int32Array(batch.length));
  }
  const index = indexIn(input, expr as ColumnRef);
  return (batch) => batch.columns[index];
}
