import { keepWarm } from "../../../common/keep-warm.js";
import type { NumberColumn } from "../../../data/batch.js";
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

  /** One cell of every group, with 0 for -0. */
  cellsAt(position: number): Float64Array {
    const { cells, width } = this;
    const column = new Float64Array(this.count);
    for (let group = 0; group < column.length; group++) column[group] = cells[group * width + position] + 0;
    return column;
  }

  /** The same for cells that hold safe integers. */
  wholeNumbersAt(position: number): NumberColumn {
    const words = new Int32Array(this.count);
    const values = copyWhileSmall(this.cells, position, this.width, words) ? words : this.cellsAt(position);
    return { encoding: "number", validity: null, values };
  }

  someCellIs(position: number, value: number): boolean {
    const { cells, width, count } = this;
    for (let at = position; at < count * width; at += width) {
      if (cells[at] === value && Object.is(cells[at], value)) return true;
    }
    return false;
  }

  /** The groups in which a cell is no longer -0. */
  groupsThatWrote(position: number): Int32Array {
    const groups = new Int32Array(this.count);
    return groups.subarray(0, listWritten(this.cells, position, this.width, groups));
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

  /** Of the groups beyond the fixed ones. */
  get added(): { readonly groups: number; readonly bytes: number } {
    const groups = this.count - this.fixed;
    return { groups, bytes: groups * (8 * this.width + 12) };
  }

  /** Gives back the memory of a table that has been cleared. */
  shrink(): void {
    this.memory.hold(-this.cells.byteLength - this.hashes.byteLength - this.slots.byteLength);
    [this.cells, this.hashes, this.slots] = [new Float64Array(0), new Int32Array(0), new Int32Array(0)];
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

  /** Enters the groups that are not yet in `slots`. Not a call, which would have V8 check every array for every row. */
  writeMakeSearchable(writer: FunctionWriter): void {
    const [counter, slots] = [this.field(writer, "counter"), this.field(writer, "slots")];
    writer.block(`while (${counter}[1] < ${counter}[0])`, () => {
      const slot = this.writeFirstSlot(writer, `${this.field(writer, "hashes")}[${counter}[1]]`);
      writer.line(`while (${slots}[${slot}] !== 0) ${this.nextSlotCode(writer, slot)}`);
      writer.line(`${slots}[${slot}] = ++${counter}[1];`);
    });
  }

  /** Sets `group` to the one for which `isEqual` holds. Failing that, sets it to -1 and takes a slot for the next. */
  writeProbe(writer: FunctionWriter, hash: string, group: string, isEqual: string): void {
    const slots = this.field(writer, "slots");
    const slot = this.writeFirstSlot(writer, hash);
    writer.line(`while ((${group} = ${slots}[${slot}] - 1) >= 0 && !(${isEqual})) ${this.nextSlotCode(writer, slot)}`);
    writer.line(`if (${group} < 0) ${slots}[${slot}] = ++${this.field(writer, "counter")}[1];`);
  }

  private writeFirstSlot(writer: FunctionWriter, hash: string): string {
    return writer.variable(`${hash} >>> ${this.field(writer, "shift")}`, "slot");
  }

  private nextSlotCode(writer: FunctionWriter, slot: string): string {
    return `${slot} = (${slot} + 1) & ${writer.hoistInteger(`${this.field(writer, "slots")}.length - 1`, "mask")};`;
  }
}

function copyWhileSmall(cells: Float64Array, position: number, width: number, target: Int32Array): boolean {
  for (let group = 0, at = position; group < target.length; group++, at += width) {
    const value = cells[at];
    if ((value | 0) !== value) return false;
    target[group] = value;
  }
  return true;
}

function listWritten(cells: Float64Array, position: number, width: number, groups: Int32Array): number {
  let count = 0;
  for (let group = 0, at = position; group < groups.length; group++, at += width) {
    if (!Object.is(cells[at], -0)) groups[count++] = group;
  }
  return count;
}

keepWarm(new GroupTable(new Lease(() => {})));
