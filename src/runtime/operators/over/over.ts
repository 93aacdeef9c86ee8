import { type Batch, BATCH_ROWS } from "../../../data/batch.js";
import { createBuilder } from "../../../data/builders.js";
import { sliceBatch } from "../../../data/slice.js";
import type { Value } from "../../../data/value.js";
import { argumentOf } from "../../../expr/build.js";
import type { ColumnRef, WindowCall } from "../../../expr/expr.js";
import type { FunctionContext, WindowPartition } from "../../../functions/definition.js";
import { findWindowFunction } from "../../../functions/registry.js";
import type { OverOperator } from "../../../planner/operators.js";
import { ascending, comparator } from "../../codegen/comparator.js";
import type { Operator, OperatorContext } from "../operator.js";
import { runsOf } from "../row-buffer.js";
import { Sorter } from "../spill/sorter.js";
import { SpilledRows } from "../spill/spilled-rows.js";
import { wholePartitions } from "../spill/whole-partitions.js";
import { framedAggregate } from "./framed-aggregate.js";
import { HeldPartition } from "./held-partition.js";
import type { Partition } from "./partition.js";
import { SpilledPartition } from "./spilled-partition.js";

/** Gives its input's columns, then one per call. The calls' arguments must be columns or literals. */
export function over(spec: OverOperator, columns: readonly ColumnRef[], context: OperatorContext): Operator {
  const partitionKeys = spec.partitionBy.map(ascending);
  const sorter = new Sorter({ keys: [...partitionKeys, ...spec.orderBy], columns }, context);
  const builders = spec.calls.map((call) => createBuilder(call.output.type));
  const append = (results: readonly ((row: number) => Value)[], row: number): void => {
    for (let call = 0; call < results.length; call++) builders[call].append(results[call](row));
  };
  const withResults = ({ length, columns: carried }: Batch): Batch => ({
    length,
    columns: [...carried, ...builders.map((builder) => builder.finish())],
  });

  function* inMemory(rows: Batch): Iterable<Batch> {
    const partition = new HeldPartition(rows, columns, spec.orderBy);
    const starters = spec.calls.map((call) => starterOf(call, partition, context));
    let given = 0;
    for (const [start, end] of runsOf(comparator(partitionKeys, columns, rows), 0, rows.length)) {
      partition.moveTo(start, end);
      const results = starters.map((startPartition) => startPartition());
      for (let row = start; row < end; row++) {
        append(results, row - start);
        if (row + 1 - given < BATCH_ROWS && row + 1 < rows.length) continue;
        yield withResults(sliceBatch(rows, given, row + 1));
        given = row + 1;
      }
    }
  }

  function* fromDisk(rows: SpilledRows): Iterable<Batch> {
    const partition = new SpilledPartition(rows, columns, spec.orderBy, context.spill!);
    const results = spec.calls.map((call) => starterOf(call, partition, context)());
    let row = 0;
    for (const batch of rows.batches()) {
      for (const end = row + batch.length; row < end; row++) append(results, row);
      yield withResults(batch);
    }
  }

  return {
    process: (batch) => sorter.add(batch),
    *finish(): Iterable<Batch> {
      for (const rows of wholePartitions(sorter, partitionKeys, context)) {
        if (rows instanceof SpilledRows) yield* fromDisk(rows);
        else yield* rows.length === 0 ? [rows] : inMemory(rows);
      }
    },
  };
}

/** Gives, each time the partition has moved on, the function that yields the call's result for each of its rows. */
function starterOf(call: WindowCall, partition: Partition, context: FunctionContext): () => (row: number) => Value {
  const windowFunction = findWindowFunction(call.name);
  if (windowFunction === undefined) return framedAggregate(call, partition, context);
  const start = windowFunction.implement({ args: call.args.map(argumentOf), result: call.output.type }, context);
  const args = call.args.map((arg) => partition.reader(arg));
  const view: WindowPartition = {
    get length() {
      return partition.length;
    },
    argument: (index, row) => args[index](row),
    peersStart: (row) => partition.peersStart(row),
    peersEnd: (row) => partition.peersEnd(row),
  };
  return () => start(view);
}
