import type { Batch } from "../../../data/batch.js";
import { gatherBatch } from "../../../data/gather.js";
import { slicesOf } from "../../../data/slice.js";
import { INT } from "../../../data/types.js";
import { NEVER, operand } from "../../../expr/code/operand.js";
import type { AggregateOperator } from "../../../planner/operators.js";
import type { Terminal } from "../../codegen/pipeline.js";
import type { RowCode } from "../../codegen/row-code.js";
import type { OperatorContext } from "../operator.js";
import { type AggregateState, aggregateState } from "./aggregate-states.js";
import { Grouping } from "./grouping.js";

/** A partial aggregate hands its groups on at this size, so that its table stays in the processor's cache. */
const MAX_PARTIAL_GROUPS = 240_000;
/** While keys ascend, earlier groups get no more rows, so nothing is gained by keeping them. */
const MAX_ASCENDING_GROUPS = 56_000;
const OUTPUT_ROWS = 2 ** 16;

/** Ends a fused loop in a table of groups. Gives the keys, then the aggregates. */
export class HashAggregate implements Terminal {
  private readonly grouping: Grouping;
  private readonly states: readonly AggregateState[];
  /** For each DISTINCT aggregate, the pairs of group and arguments that it has seen. */
  private readonly seen: readonly (Grouping | null)[];

  constructor(
    private readonly spec: AggregateOperator,
    context: OperatorContext,
  ) {
    const keyTypes = spec.keys.map((key) => key.type);
    this.grouping = new Grouping(keyTypes, context.memory, spec.keyRange);
    const { table } = this.grouping;
    this.states = spec.aggregates.map((call) => aggregateState(call, table, context));
    this.seen = spec.aggregates.map(({ distinct, args }) =>
      distinct ? new Grouping([INT, ...args.map((arg) => arg.type)], context.memory) : null,
    );
    table.reserve(0);
    if (spec.keys.length === 0) {
      table.reserve(1);
      table.counter[0] = 1;
    }
  }

  write({ writer, compiler }: RowCode): void {
    const keys = this.spec.keys.map((key) => compiler.compile(key));
    const group = keys.length === 0 ? "0" : this.grouping.writeLookup(writer, keys);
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
    return this.spec.partial && this.grouping.table.count >= this.partialLimit() ? this.finish() : [];
  }

  endOfKeys(): Iterable<Batch> {
    const groups = this.finish();
    for (const seen of this.seen) seen?.take();
    this.grouping.table.highest[0] = -Infinity;
    return groups;
  }

  finish(): Iterable<Batch> {
    const { grouping } = this;
    const [length, filled] = [grouping.table.count, grouping.groupsWithRows()];
    const results = this.states.map((state) => state.take());
    const groups = { length, columns: [...grouping.take(), ...results] };
    return slicesOf(filled === null ? groups : gatherBatch(groups, filled), OUTPUT_ROWS);
  }

  private partialLimit(): number {
    const { keyRange } = this.spec;
    if (keyRange !== undefined) return keyRange.size + MAX_PARTIAL_GROUPS;
    return this.grouping.table.isUnsearched ? MAX_ASCENDING_GROUPS : MAX_PARTIAL_GROUPS;
  }
}
