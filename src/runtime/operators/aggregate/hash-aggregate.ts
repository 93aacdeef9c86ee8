import type { Batch } from "../../../data/batch.js";
import { gatherBatch, gatherColumn } from "../../../data/gather.js";
import { slicesOf } from "../../../data/slice.js";
import { INT, typesOf } from "../../../data/types.js";
import { NEVER, operand } from "../../../expr/code/operand.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { AggregateOperator, KeyRange } from "../../../planner/operators.js";
import { isMergeable } from "../../../planner/partial-aggregates.js";
import { Pipeline, type Terminal } from "../../codegen/pipeline.js";
import type { RowCode } from "../../codegen/row-code.js";
import type { Operator, OperatorContext } from "../operator.js";
import { MAX_DEPTH } from "../spill/hash-partitions.js";
import { type CallDump, type GroupDump, type Resumption, SpilledGroups } from "../spill/spilled-groups.js";
import { Accumulators } from "./accumulators.js";
import { AggregateMemory } from "./aggregate-memory.js";
import { type AggregateState, aggregateState } from "./aggregate-states.js";
import { Grouping } from "./grouping.js";
import { SearchPause } from "./search-pause.js";

/** A partial aggregate hands its groups on at this size, so that its table stays in the processor's cache. */
const MAX_PARTIAL_GROUPS = 240_000;
/** While keys ascend or searches pause, earlier groups get no more rows, so nothing is gained by keeping them. */
const MAX_ASCENDING_GROUPS = 56_000;
const OUTPUT_ROWS = 2 ** 16;

/**
 * Ends a fused loop in a table of groups. Gives the keys, then the aggregates. When the budget is used up, a partial
 * aggregate hands its groups on, and any other writes them to disk. The loop is the same either way.
 */
export class HashAggregate implements Terminal {
  private readonly grouping: Grouping;
  private readonly states: readonly AggregateState[];
  /** For each DISTINCT aggregate, the pairs of group and arguments that it has seen. */
  private readonly seen: readonly (Grouping | null)[];
  private readonly groupings: readonly Grouping[];
  private readonly accumulators: readonly Accumulators[];
  private readonly keyRange: KeyRange | undefined;
  private readonly pause: SearchPause | undefined;
  private readonly memory: AggregateMemory;
  private spilled: SpilledGroups | null = null;

  constructor(
    private readonly spec: AggregateOperator,
    private readonly context: OperatorContext,
    private readonly resumed?: Resumption,
  ) {
    const { lease } = (this.memory = new AggregateMemory(context));
    const keyTypes = typesOf(spec.keys);
    this.keyRange = this.memory.hasRoomForRange(spec) ? spec.keyRange : undefined;
    this.pause = spec.partial && spec.keys.length > 0 && this.keyRange === undefined ? new SearchPause() : undefined;
    this.grouping = new Grouping(keyTypes, lease, this.keyRange, this.pause);
    this.states = spec.aggregates.map((call) => aggregateState(call, this.grouping.table, context));
    this.seen = spec.aggregates.map(({ distinct, args }) =>
      distinct ? new Grouping([INT, ...typesOf(args)], lease) : null,
    );
    this.groupings = [this.grouping, ...this.seen.filter((seen) => seen !== null)];
    this.accumulators = this.states.filter((state) => state instanceof Accumulators);
    this.startGroups();
  }

  write({ writer, compiler }: RowCode): void {
    const keys = this.spec.keys.map((key) => compiler.compile(key));
    const group = keys.length === 0 ? "0" : this.grouping.writeLookup(writer, keys);
    this.resumed?.handles.forEach((column, index) => {
      if (column === undefined) return;
      const [state, parked] = [writer.bind(this.states[index], "state"), writer.bind(this.resumed!.parked, "parked")];
      const { isNull, value } = compiler.compile(column);
      writer.line(`if (!${isNull}) ${state}.adopt(${group}, ${parked}, ${value});`);
    });
    this.spec.aggregates.forEach((call, index) => {
      const update = (leave: string): void => {
        if (call.filter !== null) compiler.require(call.filter, leave);
        const args = call.args.map((arg) => compiler.compile(arg));
        this.seen[index]?.writeFirstSight(writer, [operand(INT, NEVER, group), ...args], leave);
        this.states[index].writeUpdate(writer, group, args);
      };
      // Outside a block of their own, arguments can be shared with the aggregates that follow.
      if (call.filter === null && !call.distinct) update("");
      else writer.escapable(update);
    });
  }

  reserve(count: number): void {
    if (this.spec.keys.length > 0) this.grouping.table.reserve(count);
    for (const seen of this.seen) seen?.table.reserve(count);
  }

  drain(): Iterable<Batch> {
    const isFull = !this.memory.count(this.groupings, this.accumulators);
    if (this.spec.partial) return isFull || this.grouping.table.count >= this.partialLimit() ? this.handOn() : [];
    return isFull && this.canDivide() ? this.spill() : [];
  }

  endOfKeys(): Iterable<Batch> {
    const groups = this.finish();
    for (const seen of this.seen) seen?.take();
    this.grouping.table.highest[0] = -Infinity;
    return groups;
  }

  finish(): Iterable<Batch> {
    if (this.spilled !== null) return this.mergeSpilled(this.spilled, this.spill());
    const { grouping } = this;
    const [length, filled] = [grouping.table.count, grouping.groupsWithRows()];
    const results = this.states.map((state) => state.take());
    const groups = { length, columns: [...grouping.take(), ...results] };
    return slicesOf(filled === null ? groups : gatherBatch(groups, filled), OUTPUT_ROWS);
  }

  private startGroups(): void {
    const { table } = this.grouping;
    table.reserve(0);
    if (this.spec.keys.length > 0) return;
    table.reserve(1);
    table.counter[0] = 1;
  }

  private handOn(): Iterable<Batch> {
    const { count, isUnsearched } = this.grouping.table;
    this.pause?.review(count, !isUnsearched);
    return this.finish();
  }

  private partialLimit(): number {
    const { keyRange } = this;
    if (keyRange !== undefined) return keyRange.size + MAX_PARTIAL_GROUPS;
    return this.grouping.table.isUnsearched ? MAX_ASCENDING_GROUPS : MAX_PARTIAL_GROUPS;
  }

  private canDivide(): boolean {
    return (this.resumed?.depth ?? 0) < MAX_DEPTH;
  }

  private spill(): Iterable<Batch> {
    const { spec, context } = this;
    const aggregate = (part: AggregateOperator, input: readonly ColumnRef[], resumed: Resumption): Operator =>
      aggregateOfSpilled(part, input, resumed, context);
    this.spilled ??= new SpilledGroups(spec, this.resumed?.depth ?? 0, aggregate, context, context.spill!);
    return this.spilled.add(this.dump());
  }

  /** Empties the aggregate. */
  private dump(): GroupDump {
    const { grouping } = this;
    const [length, filled] = [grouping.table.count, grouping.groupsWithRows()];
    const calls = this.spec.aggregates.map((call, index): CallDump => {
      const [state, seen] = [this.states[index], this.seen[index]];
      if (isMergeable(call)) {
        return { kind: "mergeable", results: filled === null ? state.take() : gatherColumn(state.take(), filled) };
      }
      if (seen === null) {
        const accumulatorBytes = this.memory.onHeap((state as Accumulators).heapBytes);
        return { kind: "accumulated", accumulatorBytes, ...(state as Accumulators).dump() };
      }
      // The values that were seen say it all, so the running result is thrown away.
      if (state instanceof Accumulators) state.reset();
      else state.take();
      return { kind: "distinct", rows: { length: seen.table.count, columns: seen.take() } };
    });
    const keys = { length, columns: grouping.take() };
    this.startGroups();
    this.memory.count(this.groupings, this.accumulators);
    return { keys: filled === null ? keys : gatherBatch(keys, filled), calls };
  }

  private *mergeSpilled(spilled: SpilledGroups, lastSpill: Iterable<Batch>): Iterable<Batch> {
    this.spilled = null;
    for (const state of this.accumulators) state.reset();
    for (const { table } of this.groupings) table.shrink();
    yield* lastSpill;
    yield* spilled.merge();
    if (this.spec.keys.length > 0) this.startGroups();
  }
}

/** An aggregate that returns its memory when it has given its groups. */
function aggregateOfSpilled(
  spec: AggregateOperator,
  input: readonly ColumnRef[],
  resumed: Resumption,
  context: OperatorContext,
): Operator {
  const memory = context.memory.part();
  const loop = new Pipeline(input, [], new HashAggregate(spec, { ...context, memory }, resumed), context);
  return {
    process: (batch) => loop.process(batch),
    *finish(): Iterable<Batch> {
      yield* loop.finish();
      memory.release();
    },
  };
}
