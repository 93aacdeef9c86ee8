import type { Batch } from "../../../../data/batch.js";
import { isRetraction } from "../../../../data/row-kind.js";
import type { Value } from "../../../../data/value.js";
import type { AggregateCall } from "../../../../expr/expr.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import type { StreamLayout } from "../../../../planner/stream-operators.js";
import type { NumberCell } from "../../../state/cells.js";
import { NONE } from "../../../state/part.js";
import type { Table } from "../../../state/table.js";
import type { ChangelogBuilder } from "../changelog-builder.js";
import { rowKindsOf } from "../stream-input.js";
import type { Aggregator, TakenRows } from "./aggregator.js";
import { CallArguments } from "./call-arguments.js";
import { createAggregator } from "./create-aggregator.js";
import { Recurrences } from "./recurrences.js";

/** All the aggregates of an operator, for each entry of a table. */
export class Aggregates {
  private readonly rowCounts: NumberCell;
  private readonly aggregators: readonly Aggregator[];
  private readonly arguments: readonly CallArguments[];
  private kinds: ArrayLike<number> = [];

  constructor(
    calls: readonly AggregateCall[],
    private readonly input: StreamLayout,
    table: Table,
    context: FunctionContext,
    { merges = false } = {},
  ) {
    this.rowCounts = table.number();
    this.aggregators = calls.map((call) => createAggregator(call, table, input.rowKind !== null, context, merges));
    this.arguments = calls.map((call) => new CallArguments(call, input));
  }

  /** Makes this the batch whose rows `add` takes. */
  open(batch: Batch): void {
    this.kinds = rowKindsOf(this.input, batch);
    for (const args of this.arguments) args.open(batch);
  }

  add(entry: number, row: number): void {
    const sign = isRetraction(this.kinds[row]) ? -1 : 1;
    // The row that this would take back has expired, or was late.
    if (sign < 0 && this.isEmpty(entry)) return;
    this.rowCounts.add(entry, sign);
    for (let index = 0; index < this.aggregators.length; index++) {
      const args = this.arguments[index].at(row);
      if (args !== null) this.aggregators[index].add(entry, args, sign);
    }
  }

  /** Adds each row of a batch to its entry, unless that is NONE. One aggregate at a time keeps the loops tight. */
  addBatch(batch: Batch, entries: Int32Array): void {
    this.open(batch);
    const taken = this.countRows(entries);
    const recurrences = new Recurrences(entries);
    this.aggregators.forEach((aggregator, index) => {
      const args = this.arguments[index];
      const rows = { entries, signs: args.filtered(taken), recurrences };
      if (aggregator.addColumns?.(rows, args.columns) !== true) addEncoded(aggregator, rows, args);
    });
  }

  merge(entry: number, source: number): void {
    this.rowCounts.add(entry, this.rowCounts.get(source));
    for (const aggregator of this.aggregators) aggregator.merge(entry, source);
  }

  isEmpty(entry: number): boolean {
    return this.rowCounts.get(entry) === 0;
  }

  results(entry: number): Value[] {
    return this.aggregators.map((aggregator) => aggregator.result(entry));
  }

  write(entry: number, output: ChangelogBuilder): ChangelogBuilder {
    for (const aggregator of this.aggregators) output.value(aggregator.result(entry));
    return output;
  }

  /** Gives each row's sign. */
  private countRows(entries: Int32Array): Int8Array {
    const { kinds, rowCounts } = this;
    const signs = new Int8Array(entries.length);
    for (let row = 0; row < entries.length; row++) {
      const sign = isRetraction(kinds[row]) ? -1 : 1;
      if (entries[row] === NONE || (sign < 0 && this.isEmpty(entries[row]))) continue;
      rowCounts.add(entries[row], (signs[row] = sign));
    }
    return signs;
  }
}

function addEncoded(aggregator: Aggregator, { entries, signs }: TakenRows, args: CallArguments): void {
  for (let row = 0; row < signs.length; row++) {
    if (signs[row] !== 0) aggregator.add(entries[row], args.encode(row), signs[row]);
  }
}
