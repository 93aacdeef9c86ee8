import { foldValue } from "../../../data/hash.js";
import { comparerOf } from "../../../data/compare.js";
import { rowOf } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { argumentOf } from "../../../expr/build.js";
import type { WindowCall } from "../../../expr/expr.js";
import type { Accumulator, FunctionContext } from "../../../functions/definition.js";
import { aggregateFunction } from "../../../functions/registry.js";
import { ensureRoomToKeepRows, keepsRows } from "../aggregate/accumulators.js";
import { BLOCK_VALUES, type Partition, type ValueList } from "./partition.js";

/** Functions whose result does not depend on the order of their rows. */
const COMMUTATIVE = new Set(["COUNT", "SUM", "AVG", "MIN", "MAX"]);

/**
 * An aggregate over each row's frame, for the partition's rows in order. A frame that only grows keeps its accumulator.
 * One that loses rows takes them back if it can. Otherwise it starts afresh, which costs its width for every row.
 */
export function framedAggregate(
  call: WindowCall,
  partition: Partition,
  context: FunctionContext,
): () => (row: number) => Value {
  const typed = { args: call.args.map(argumentOf), result: call.output.type };
  const definition = aggregateFunction(call.name);
  const plain = definition.implement(typed, context);
  const create = call.distinct ? () => distinct(plain(), call) : plain;
  const args = call.args.map((arg) => partition.reader(arg));
  const filter = call.filter && partition.reader(call.filter);
  const counts = (row: number): boolean => filter === null || filter(row) === true;
  const valuesOf = (row: number): never[] => args.map((arg) => arg(row)) as never[];
  const grows = call.distinct || keepsRows(call.name);
  const add = (accumulator: Accumulator, row: number): void => {
    // A frame may take in its whole partition without giving the task a turn.
    if (grows && row % BLOCK_VALUES === BLOCK_VALUES - 1) ensureRoomToKeepRows(call.name, "frame");
    if (counts(row)) accumulator.add(...valuesOf(row));
  };
  const [startOf, endOf] = [partition.edge(call.frame, "start"), partition.edge(call.frame, "end")];
  const { replaces } = definition;
  const shrinks = call.frame.start.kind !== "unbounded" && call.frame.end.kind === "unbounded";
  const goesBackwards = shrinks && COMMUTATIVE.has(call.name);
  if (replaces !== undefined && !call.distinct && call.frame.start.kind !== "unbounded" && !goesBackwards) {
    return () => slidingPick((row) => (counts(row) ? args[0](row) : null), replaces, startOf, endOf);
  }

  const forwards = (): ((row: number) => Value) => {
    let accumulator = create();
    let [start, end] = [0, 0];
    let result: Value | undefined;
    return (row) => {
      const [wantedStart, wantedEnd] = [startOf(row), endOf(row)];
      for (; accumulator.remove && start < Math.min(wantedStart, end); start++, result = undefined) {
        if (counts(start)) accumulator.remove(...valuesOf(start));
      }
      if (wantedStart !== start) [accumulator, start, end, result] = [create(), wantedStart, wantedStart, undefined];
      for (; end < wantedEnd; result = undefined) add(accumulator, end++);
      if (result === undefined) result = accumulator.result();
      return result;
    };
  };

  // A frame that runs to the end of the partition only grows when the rows are taken last to first.
  const backwards = (): ((row: number) => Value) => {
    const accumulator = create();
    const last = partition.length - 1;
    let stored: ValueList | undefined;
    let block: Value[] = [];
    for (let row = last, start = partition.length; row >= 0; row--) {
      for (const wanted = startOf(row); start > wanted;) add(accumulator, --start);
      if (block.push(accumulator.result()) < BLOCK_VALUES) continue;
      (stored ??= partition.newList(call.output.type)).append(block);
      block = [];
    }
    return (row) => (row < block.length ? block[block.length - 1 - row] : stored!.at(last - row));
  };

  return goesBackwards ? backwards : forwards;
}

/** Queues the rows of the frame that no later row wins over, so the first of them holds the result. */
function slidingPick(
  valueOf: (row: number) => Value,
  replaces: (value: Value, kept: Value) => boolean,
  startOf: (row: number) => number,
  endOf: (row: number) => number,
): (row: number) => Value {
  const queue: number[] = [];
  let [head, end] = [0, 0];
  return (row) => {
    for (const wanted = endOf(row); end < wanted; end++) {
      const value = valueOf(end);
      if (value === null) continue;
      while (queue.length > head && replaces(value, valueOf(queue[queue.length - 1]))) queue.pop();
      queue.push(end);
    }
    for (const start = startOf(row); head < queue.length && queue[head] < start;) head++;
    if (head > BLOCK_VALUES && 2 * head > queue.length) head -= queue.splice(0, head).length;
    return head < queue.length ? valueOf(queue[head]) : null;
  };
}

function distinct(accumulator: Accumulator, call: WindowCall): Accumulator {
  const type = rowOf(call.args.map((arg) => ({ name: "", type: arg.type })));
  const compare = comparerOf(type);
  const seenByHash = new Map<number, Value[]>();
  return {
    add(...values) {
      const hash = foldValue(values, type);
      const seen = seenByHash.get(hash) ?? [];
      if (seen.some((earlier) => compare(earlier, values) === 0)) return;
      seenByHash.set(hash, [...seen, values]);
      accumulator.add(...values);
    },
    result: () => accumulator.result(),
  };
}
