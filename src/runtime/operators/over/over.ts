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
import { RowBuffer, runsOf } from "../row-buffer.js";
import { framedAggregate } from "./framed-aggregate.js";
import { Partition } from "./partition.js";

/** Gives its input's columns, then one per call. The calls' arguments must be columns or literals. */
export function over(spec: OverOperator, columns: readonly ColumnRef[], context: OperatorContext): Operator {
  const buffer = new RowBuffer(columns, context.memory);
  const partitionKeys = spec.partitionBy.map(ascending);
  return {
    process(batch) {
      buffer.add(batch);
      return [];
    },
    *finish(): Iterable<Batch> {
      const rows = buffer.takeInOrder([...partitionKeys, ...spec.orderBy]);
      const partition = new Partition(rows, columns, spec.orderBy);
      const starters = spec.calls.map((call) => starterOf(call, partition, context));
      const builders = spec.calls.map((call) => createBuilder(call.output.type));
      let given = 0;
      for (const [start, end] of runsOf(comparator(partitionKeys, columns, rows), 0, rows.length)) {
        partition.moveTo(start, end);
        const results = starters.map((startPartition) => startPartition());
        for (let row = start; row < end; row++) {
          for (let call = 0; call < results.length; call++) builders[call].append(results[call](row - start));
          if (row + 1 - given < BATCH_ROWS && row + 1 < rows.length) continue;
          const { length, columns: carried } = sliceBatch(rows, given, row + 1);
          yield { length, columns: [...carried, ...builders.map((builder) => builder.finish())] };
          given = row + 1;
        }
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
