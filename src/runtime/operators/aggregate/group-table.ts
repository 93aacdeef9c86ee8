import { keepWarm } from "../../../common/keep-warm.js";
import { Lease } from "../../../data/memory.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";

/**
 * An open-addressing hash table that numbers groups in order of arrival. Each group has a row of `cells`, in which its
 * numeric keys and running aggregates lie side by side. Every cell starts as -0, which no sum returns to, so a sum can
 * tell that it has seen no value without a flag. Generated code does the lookups, in room that was reserved before.
 *
 * Groups enter `slots` only when a search needs them there. Keys that arrive in ascending order need no search.
 */
export class GroupTable {
  /** The number of groups, and of those in `slots`, where generated code can raise them without touching this object. */
  readonly counter = new Int32Array(2);
  /** The greatest value so far of the key that may be ascending. It outlasts `clear`. */
  readonly highest = Float64Array.of(-Infinity);
  /** 0 where empty, else the group's number plus 1. At most half full. */
  slots = new Int32Array(0);
  shift = 0;
  hashes = new Int32Array(0);
  cells = new Float64Array(0);
  /** Cells per group. */
  width = 0;

  /** The first `fixed` groups exist from the start, and are never searched for. */
  constructor(
    private readonly memory: Lease,
    private readonly fixed = 0,
  ) {
    this.counter.fill(fixed);
  }

  get count(): number {
    return this.counter[0];
  }

  /** Whether nearly all groups were added without a search. */
  get isUnsearched(): boolean {
    return this.counter[1] < this.count / 8;
  }

  /** Adds cells to each group's row, and returns the position of the first. Only before the first `reserve`. */
  addCells(count: number): number {
    this.width += count;
    return this.width - count;
  }

  cell(group: number, position: number): number {
    return this.cells[group * this.width + position];
  }

  /** One cell of every group. */
  cellsAt(position: number): Float64Array {
    const { cells, width } = this;
    const column = new Float64Array(this.count);
    for (let group = 0; group < column.length; group++) column[group] = cells[group * width + position];
    return column;
  }

  /** The groups in which a cell is no longer -0. */
  groupsThatWrote(position: number): Int32Array {
    const cells = this.cellsAt(position);
    const groups = new Int32Array(cells.length);
    return groups.subarray(0, listWritten(cells, groups));
  }

  reserve(groups: number): void {
    if (this.count + groups <= this.hashes.length) return;
    this.shift = Math.clz32(2 * (this.count + groups) - 1);
    const capacity = 2 ** (31 - this.shift);
    const oldCells = this.cells.length;
    this.cells = this.memory.resize(this.cells, capacity * this.width).fill(-0, oldCells);
    this.hashes = this.memory.resize(this.hashes, capacity);
    this.memory.hold(-this.slots.byteLength);
    this.slots = this.memory.allocate(Int32Array, 2 * capacity);
    this.counter[1] = this.fixed;
  }

  clear(): void {
    if (this.counter[1] > this.fixed) this.slots.fill(0);
    this.cells.fill(-0, 0, this.count * this.width);
    this.counter.fill(this.fixed);
  }

  /** The name by which generated code reads one of this table's arrays during a run. */
  field(writer: FunctionWriter, name: "counter" | "highest" | "slots" | "shift" | "hashes" | "cells"): string {
    const path = `${writer.bind(this, "table")}.${name}`;
    return name === "shift" ? writer.hoistInteger(path, name) : writer.hoist(path, name);
  }

  /** Code for one cell of the group in the variable `group`. */
  cellCode(writer: FunctionWriter, group: string, position: number): string {
    return `${this.field(writer, "cells")}[(Math.imul(${group}, ${this.width}) + ${position}) | 0]`;
  }

  /** Enters the groups that are not yet in `slots`. */
  makeSearchable(): void {
    const { slots, hashes, shift, counter, count } = this;
    const mask = slots.length - 1;
    const first = counter[1];
    counter[1] = count;
    for (let group = first; group < count; group++) {
      let slot = hashes[group] >>> shift;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = group + 1;
    }
  }
}

function listWritten(cells: Float64Array, groups: Int32Array): number {
  let count = 0;
  for (let group = 0; group < cells.length; group++) {
    groups[count] = group;
    count += Object.is(cells[group], -0) ? 0 : 1;
  }
  return count;
}

keepWarm(new GroupTable(new Lease(() => {})));
