import type { Batch, Column } from "../../../data/batch.js";
import { type ColumnBuilder, createBuilder } from "../../../data/builders.js";
import { ensureHeapRoom, FULL_SHARE_OF_ONE_VALUE, heapBytesOf } from "../../../data/heap.js";
import { INT, storageOf, typesOf } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { argumentOf } from "../../../expr/build.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { boxed, type Operand } from "../../../expr/code/operand.js";
import type { AggregateCall } from "../../../expr/expr.js";
import type { Accumulator, FunctionContext } from "../../../functions/definition.js";
import { aggregateFunction } from "../../../functions/registry.js";
import type { GroupTable } from "./group-table.js";

/** The functions that keep no more than one row's worth, beside those that pick a value. Any other may keep them all. */
const OF_FIXED_SIZE = /^(COUNT|SUM0?|AVG|SINGLE_VALUE|(VAR|STDDEV)_(POP|SAMP))$/;
const OBJECT_BYTES = 96;
const MIN_CHECKED_BYTES = 2 ** 20;

export function keepsRows(name: string): boolean {
  return aggregateFunction(name).replaces === undefined && !OF_FIXED_SIZE.test(name);
}

/** For an accumulator that keeps its rows, which cannot be spilled. */
export function ensureRoomToKeepRows(name: string, unit: "group" | "frame"): void {
  ensureHeapRoom(`${name} keeps the values of a ${unit} there, and one ${unit} has too many.`, FULL_SHARE_OF_ONE_VALUE);
}

/** The state of any function at all, by an accumulator object per group. */
export class Accumulators {
  private readonly create: () => Accumulator;
  private readonly keepsRows: boolean;
  private objects: (Accumulator | undefined)[] = [];
  private readonly weighed = { values: 0, bytes: 0 };
  /** Once the aggregate has spilled, rows are only noted: the group's number, then the arguments. */
  private log: ColumnBuilder[] | null = null;

  constructor(
    private readonly table: GroupTable,
    private readonly call: AggregateCall,
    context: FunctionContext,
  ) {
    const definition = aggregateFunction(call.name);
    this.create = definition.implement({ args: call.args.map(argumentOf), result: call.output.type }, context);
    this.keepsRows = keepsRows(call.name);
  }

  /** A generous estimate of what the objects take. */
  get heapBytes(): number {
    if (this.log !== null) return 0;
    const { values, bytes } = this.weighed;
    const kept = this.keepsRows ? bytes : Math.ceil(bytes / Math.max(values, 1)) * this.objects.length;
    return OBJECT_BYTES * this.objects.length + kept;
  }

  get logBytes(): number {
    return this.log === null ? 0 : this.weighed.bytes + 8 * this.log.length * this.log[0].length;
  }

  get loggedRows(): number {
    return this.log?.[0].length ?? 0;
  }

  /** For when spilling cannot make the groups any fewer. */
  ensureRoom(): void {
    if (this.keepsRows && this.heapBytes > MIN_CHECKED_BYTES) ensureRoomToKeepRows(this.call.name, "group");
  }

  writeUpdate(writer: FunctionWriter, group: string, args: readonly Operand[]): void {
    const values = args.map((arg) => {
      const isSmall = !this.keepsRows && ["boolean", "exact", "floating"].includes(storageOf(arg.type));
      return isSmall ? boxed(arg) : `${writer.bind(this.weigh, "weigh")}(${boxed(arg)})`;
    });
    writer.line(`${writer.bind(this.accumulatorOf, "accumulatorOf")}(${group}).add(${values.join(", ")});`);
  }

  /** Makes a group go on from where it was when it was spilled. Called by generated code. */
  adopt(group: number, parked: (Accumulator | undefined)[], handle: number): void {
    while (this.objects.length <= group) this.objects.push(undefined);
    this.objects[group] = parked[handle];
    parked[handle] = undefined;
  }

  take(): Column {
    const builder = createBuilder(this.call.output.type);
    for (let group = 0; group < this.table.count; group++) {
      builder.append(this.accumulatorOf(group).result());
      this.objects[group] = undefined;
    }
    this.reset();
    return builder.finish();
  }

  /** Gives up the objects and the rows that were noted, and from now on only notes rows. */
  dump(): { accumulators: (Accumulator | undefined)[]; rows: Batch } {
    const { objects, loggedRows } = this;
    const rows = { length: loggedRows, columns: this.log?.map((builder) => builder.finish()) ?? [] };
    this.reset();
    this.log = [INT, ...typesOf(this.call.args)].map((type) => createBuilder(type));
    return { accumulators: objects, rows };
  }

  reset(): void {
    [this.objects, this.log] = [[], null];
    this.weighed.values = this.weighed.bytes = 0;
  }

  private readonly accumulatorOf = (group: number): Accumulator => {
    const { objects, log } = this;
    if (log !== null) {
      log[0].append(group);
      return this.logger;
    }
    while (objects.length <= group) objects.push(undefined);
    return (objects[group] ??= this.create());
  };

  private readonly logger: Accumulator = {
    add: (...values) => values.forEach((value, index) => this.log![index + 1].append(value)),
    result: () => null,
  };

  private readonly weigh = (value: Value): Value => {
    this.weighed.values++;
    this.weighed.bytes += heapBytesOf(value);
    return value;
  };
}
