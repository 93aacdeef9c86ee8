import { typesOf } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import { argumentOf } from "../../../../expr/build.js";
import { compileRowFunction } from "../../../../expr/evaluate.js";
import type { AggregateCall, ColumnRef, Expr } from "../../../../expr/expr.js";
import { columnsIn } from "../../../../expr/walk.js";
import type { Accumulator, FunctionContext } from "../../../../functions/definition.js";
import { aggregateFunction } from "../../../../functions/registry.js";
import { lookupOutput, type PatternLookup, type RowPattern } from "../../../../sql/row-pattern.js";
import type { Encoded } from "../../../state/bytes.js";
import type { RowCell } from "../../../state/cells.js";
import { NONE } from "../../../state/part.js";
import { RowCodec } from "../../../state/row-codec.js";
import { TimedItems } from "../../../state/sorted-items.js";
import type { Table } from "../../../state/table.js";
import { rangeOf, type Run } from "./matcher.js";

export type RunFunction = (key: number, run: Run, timeMs: number) => Value;

/** An aggregate of the rows from some row up to `end`. */
interface Running {
  readonly accumulator: Accumulator;
  end: number;
}

/** The rows of each key that its runs hold, by their numbers, and the expressions that look at them. */
export class MatchedRows {
  private readonly items: TimedItems;
  private readonly rows: RowCell;
  /** By the item of their first row. They spare a growing run from being read again, and are not saved. */
  private readonly running = new Map<number, Map<AggregateCall, Running>>();

  constructor(
    keys: Table,
    private readonly columns: readonly ColumnRef[],
    private readonly pattern: RowPattern,
    private readonly context: FunctionContext,
  ) {
    this.items = new TimedItems(keys);
    this.rows = this.items.row(typesOf(columns));
  }

  /** Returns the row's number. */
  append(key: number, row: Encoded): number {
    const { items } = this;
    const number = items.count(key) === 0 ? 0 : items.time(items.last(key)) + 1;
    this.rows.set(items.insert(key, number), row);
    return number;
  }

  dropBefore(key: number, number: number): void {
    const { items } = this;
    for (let item = items.first(key); item !== NONE && items.time(item) < number; item = items.first(key)) {
      this.running.delete(item);
      items.remove(item);
    }
  }

  /** For a condition or a measure. */
  compile(expr: Expr): RunFunction {
    const read = new Set(columnsIn([expr]).map(({ id }) => id));
    const lookups = this.pattern.lookups.filter((lookup) => read.has(lookupOutput(lookup).id));
    const evaluate = compileRowFunction(expr, lookups.map(lookupOutput), this.context);
    const readers = lookups.map((lookup) => this.compileLookup(lookup));
    return (key, run, timeMs) => evaluate(readers.map((reader) => reader(key, run, timeMs)));
  }

  private compileLookup(lookup: PatternLookup): RunFunction {
    if (lookup.kind === "time") return (_key, _run, timeMs) => timeMs;
    const term = this.pattern.terms.findIndex(({ variable }) => variable === lookup.variable);
    if (lookup.kind === "aggregate") return this.compileAggregate(lookup.call, term);
    const evaluate = compileRowFunction(lookup.expr, this.columns, this.context);
    return (key, run) => {
      const [start, end] = rangeOf(run, term);
      if (lookup.offset >= end - start) return null;
      const number = lookup.kind === "first" ? start + lookup.offset : end - 1 - lookup.offset;
      return evaluate(this.rows.values(this.items.floor(key, number)));
    };
  }

  private compileAggregate(call: AggregateCall, term: number): RunFunction {
    const { items, running, context } = this;
    const create = accumulatorsOf(call, context);
    const args = call.args.map((arg) => compileRowFunction(arg, this.columns, context));
    const filter = call.filter && compileRowFunction(call.filter, this.columns, context);
    return (key, run) => {
      const [start, end] = rangeOf(run, term);
      if (start === end) return create().result();
      const first = items.floor(key, start);
      const ofFirst = running.get(first) ?? new Map<AggregateCall, Running>();
      const known = ofFirst.get(call);
      const sum = known !== undefined && known.end <= end ? known : { accumulator: create(), end: start };
      running.set(first, ofFirst.set(call, sum));
      for (let item = items.floor(key, sum.end); sum.end < end; sum.end++, item = items.next(item)) {
        const values = this.rows.values(item);
        if (filter === null || filter(values) === true)
          sum.accumulator.add(...(args.map((arg) => arg(values)) as never[]));
      }
      return sum.accumulator.result();
    };
  }
}

function accumulatorsOf({ name, args, distinct, output }: AggregateCall, context: FunctionContext): () => Accumulator {
  const create = aggregateFunction(name).implement({ args: args.map(argumentOf), result: output.type }, context);
  if (!distinct) return create;
  const codec = new RowCodec(typesOf(args), "equal");
  return () => {
    const [accumulator, seen] = [create(), new Set<string>()];
    const add = (...values: never[]): void => {
      const { bytes, start, end } = codec.encodeValues(values);
      if (seen.size < seen.add(bytes.subarray(start, end).join()).size) accumulator.add(...values);
    };
    return { add, result: () => accumulator.result() };
  };
}
