import { type Batch, BATCH_ROWS, type Column } from "../../../data/batch.js";
import { columnOf } from "../../../data/builders.js";
import { gatherBatch } from "../../../data/gather.js";
import type { Lease } from "../../../data/memory.js";
import { slicesOf } from "../../../data/slice.js";
import { BIGINT, BOOLEAN, INT, type SqlType, typesOf } from "../../../data/types.js";
import type { AggregateCall, ColumnRef } from "../../../expr/expr.js";
import type { Accumulator } from "../../../functions/definition.js";
import type { AggregateOperator } from "../../../planner/operators.js";
import { isMergeable, mergeOf } from "../../../planner/partial-aggregates.js";
import { ascending } from "../../codegen/comparator.js";
import { NO_ROWS, type Operator, type OperatorContext, run } from "../operator.js";
import { sort } from "../sort.js";
import { HashPartitions } from "./hash-partitions.js";
import type { SpillSpace } from "./spill-space.js";
import { SpilledRows } from "./spilled-rows.js";

/** What an aggregate held when it was full. */
export interface GroupDump {
  /** One row for each group. */
  readonly keys: Batch;
  readonly calls: readonly CallDump[];
}

/** A call's state takes one of three forms. Rows hold a group's number, then the call's arguments. */
export type CallDump =
  | { readonly kind: "mergeable"; readonly results: Column }
  | { readonly kind: "distinct"; readonly rows: Batch }
  | {
      readonly kind: "accumulated";
      /** They cannot be written, so they wait in memory for the rows that came after them. */
      readonly accumulators: readonly (Accumulator | undefined)[];
      readonly accumulatorBytes: number;
      readonly rows: Batch;
    };

/** What an aggregate of spilled groups must know beyond its calls. */
export interface Resumption {
  readonly depth: number;
  readonly parked: (Accumulator | undefined)[];
  /** For each call that has accumulators, the column with their positions in `parked`. */
  readonly handles: readonly (ColumnRef | undefined)[];
}

export type AggregateMaker = (spec: AggregateOperator, input: readonly ColumnRef[], resumed: Resumption) => Operator;

/** The columns that a call has in a spilled row. A row that is not meant for the call has NULLs there. */
interface CallColumns {
  /** A partial result, or a handle. */
  readonly state?: ColumnRef;
  /** TRUE, then the arguments. */
  readonly row: readonly ColumnRef[];
}

/**
 * The groups of an aggregate that does not fit in memory. Each dump becomes rows, which are divided by their keys.
 * In the end, another aggregate merges each partition, and may itself spill.
 */
export class SpilledGroups {
  private readonly keys: readonly ColumnRef[];
  private readonly calls: readonly CallColumns[];
  private readonly columns: readonly ColumnRef[];
  private readonly partitions: HashPartitions;
  /** For each DISTINCT call: keys, arguments and a serial number. Each dump may repeat rows of the earlier ones. */
  private readonly repeating: readonly (SpilledRows | undefined)[];
  private readonly parked: (Accumulator | undefined)[] = [];
  private readonly parkedMemory: Lease;
  private lastId = 0;

  constructor(
    private readonly spec: AggregateOperator,
    private readonly depth: number,
    private readonly aggregate: AggregateMaker,
    private readonly context: OperatorContext,
    space: SpillSpace,
  ) {
    this.keys = spec.keys.map(({ type }) => this.newColumn(type));
    this.calls = spec.aggregates.map((call) => {
      if (isMergeable(call)) return { state: this.newColumn(call.output.type), row: [] };
      const row = [BOOLEAN, ...typesOf(call.args)].map((type) => this.newColumn(type));
      return call.distinct ? { row } : { state: this.newColumn(INT), row };
    });
    this.columns = [...this.keys, ...this.calls.flatMap(({ state, row }) => (state ? [state, ...row] : row))];
    this.partitions = new HashPartitions(typesOf(this.columns), [...this.keys.keys()], depth, space, context.memory);
    this.repeating = spec.aggregates.map(({ distinct, args }) =>
      distinct ? new SpilledRows([...typesOf(spec.keys), ...typesOf(args), BIGINT], space) : undefined,
    );
    this.parkedMemory = context.memory.part();
  }

  /** Gives no rows, only chances to stop. A group's handle is written before any of its rows. */
  *add({ keys, calls }: GroupDump): Iterable<Batch> {
    const states = calls.flatMap((call) => {
      if (call.kind === "distinct") return [];
      return call.kind === "mergeable" ? call.results : this.park(call, keys.length);
    });
    const stateColumns = this.calls.flatMap(({ state }) => state ?? []);
    const groups = { length: keys.length, columns: [...keys.columns, ...states] };
    for (const rows of slicesOf(groups, BATCH_ROWS)) yield this.write(rows, [...this.keys, ...stateColumns]);
    for (const [index, call] of calls.entries()) {
      if (call.kind === "mergeable") continue;
      for (const numbered of slicesOf(call.rows, BATCH_ROWS)) {
        const rows = withKeys(numbered, keys);
        const repeating = this.repeating[index];
        if (repeating === undefined) this.writeCallRows(index, rows);
        else repeating.add(withSerialNumbers(rows, repeating.length));
        yield NO_ROWS;
      }
    }
  }

  /** Gives the keys, then the aggregates. */
  *merge(): Iterable<Batch> {
    for (const [index, repeating] of this.repeating.entries()) {
      if (repeating === undefined) continue;
      for (const rows of this.withoutRepeats(index, repeating)) {
        if (rows.length > 0) this.writeCallRows(index, rows);
        yield NO_ROWS;
      }
    }
    const aggregates = this.spec.aggregates.map((call, index) => this.mergingCall(call, this.calls[index]));
    const handles = this.calls.map(({ state, row }) => (row.length > 0 ? state : undefined));
    const resumed = { depth: this.depth + 1, parked: this.parked, handles };
    for (const partition of this.partitions.close()) {
      if (partition.length === 0) continue;
      yield* run(this.aggregate(finalAggregate(this.keys, aggregates), this.columns, resumed), partition.batches());
    }
    this.parkedMemory.release();
  }

  private mergingCall(call: AggregateCall, { state, row: [filter, ...args] }: CallColumns): AggregateCall {
    const output = this.newColumn(call.output.type);
    if (isMergeable(call)) return { ...mergeOf(call, state!), output };
    const plainArgs = call.args.map((arg, index) => (arg.kind === "literal" ? arg : args[index]));
    return { ...call, args: plainArgs, distinct: false, filter, output };
  }

  /**
   * Groups by the keys and the arguments together, which also divides one group's values. A function such as LISTAGG
   * then gets them in the order in which they were first seen, as it would have in memory.
   */
  private withoutRepeats(index: number, repeating: SpilledRows): Iterable<Batch> {
    const values = [...this.keys, ...this.calls[index].row.slice(1)];
    const [serial, first] = [this.newColumn(BIGINT), this.newColumn(BIGINT)];
    const firstSeen = { name: "MIN", args: [serial], distinct: false, filter: null, output: first };
    const showsOrder = !isMergeable({ ...this.spec.aggregates[index], distinct: false });
    const spec = finalAggregate(values, showsOrder ? [firstSeen] : []);
    const unique = run(
      this.aggregate(spec, [...values, serial], { depth: 0, parked: [], handles: [] }),
      repeating.batches(),
    );
    if (!showsOrder) return unique;
    return run(sort({ kind: "sort", keys: [ascending(first)] }, [...values, first], this.context), unique);
  }

  private park({ accumulators, accumulatorBytes }: CallDump & { kind: "accumulated" }, groups: number): Column {
    this.parkedMemory.hold(accumulatorBytes);
    const handleOf = (_: unknown, group: number): number | null =>
      accumulators[group] === undefined ? null : this.parked.push(accumulators[group]) - 1;
    return columnOf(INT, Array.from({ length: groups }, handleOf));
  }

  /** `rows` begins with the keys and the call's arguments. */
  private writeCallRows(index: number, { length, columns }: Batch): void {
    const [filter, ...args] = this.calls[index].row;
    const counts: Column = { encoding: "number", validity: null, values: new Uint8Array(length).fill(1) };
    this.write({ length, columns: [counts, ...columns] }, [filter, ...this.keys, ...args]);
  }

  private write({ length, columns }: Batch, present: readonly ColumnRef[]): Batch {
    const columnFor = (column: ColumnRef): Column =>
      columns[present.indexOf(column)] ?? columnOf(column.type, new Array<null>(length).fill(null));
    this.partitions.add({ length, columns: this.columns.map(columnFor) });
    return NO_ROWS;
  }

  private newColumn(type: SqlType): ColumnRef {
    return { kind: "column", id: ++this.lastId, name: "spilled", type };
  }
}

function finalAggregate(keys: readonly ColumnRef[], aggregates: readonly AggregateCall[]): AggregateOperator {
  return { kind: "aggregate", keys, aggregates, partial: false };
}

/** Replaces the first column, of group numbers, by those groups' keys. */
function withKeys({ length, columns: [groups, ...args] }: Batch, keys: Batch): Batch {
  const numbers = Int32Array.from((groups as Column & { encoding: "number" }).values);
  return { length, columns: [...gatherBatch(keys, numbers).columns, ...args] };
}

function withSerialNumbers({ length, columns }: Batch, first: number): Batch {
  const values = new Float64Array(length).map((_, row) => first + row);
  return { length, columns: [...columns, { encoding: "number", validity: null, values }] };
}
