import type { ByteReader, ByteWriter } from "./bytes.js";
import { NumberCell } from "./cells.js";
import { NONE, type Part } from "./part.js";
import type { Table } from "./table.js";
import { Timers } from "./timers.js";

/**
 * Removes the entries of a table that have not been written for `ttlMs`, unless that is 0. Only the time of the last
 * write is saved, so a job may resume with another TTL.
 */
export class Expiry implements Part {
  readonly layout = "expiry";
  readonly used = 0;
  private readonly written: NumberCell;
  /** A write does not move a timer. One that turns out to be early is set again. */
  private readonly timers: Timers;

  constructor(
    private readonly table: Table,
    private readonly ttlMs: number,
  ) {
    this.written = new NumberCell(table, Infinity);
    this.timers = new Timers(table);
    table.attach(this);
  }

  touch(entry: number, nowMs: number): void {
    this.written.set(entry, nowMs);
    if (this.ttlMs > 0) this.timers.setIfSooner(entry, nowMs + this.ttlMs);
  }

  /** `beforeRemoval` sees each entry that is about to go. */
  expire(nowMs: number, beforeRemoval?: (entry: number) => void): void {
    for (let entry = this.timers.takeDue(nowMs); entry !== NONE; entry = this.timers.takeDue(nowMs)) {
      const deadline = this.written.get(entry) + this.ttlMs;
      if (deadline > nowMs) this.timers.set(entry, deadline);
      else {
        beforeRemoval?.(entry);
        this.table.remove(entry);
      }
    }
  }

  grow(capacity: number): void {
    this.written.grow(capacity);
    if (this.ttlMs > 0) this.timers.grow(capacity);
  }

  clear(entry: number): void {
    this.written.clear(entry);
    if (this.ttlMs > 0) this.timers.clear(entry);
  }

  save(entry: number, writer: ByteWriter): void {
    this.written.save(entry, writer);
  }

  prefetchForSave(entries: Int32Array, count: number): number {
    return this.written.prefetchForSave(entries, count);
  }

  load(entry: number, reader: ByteReader): void {
    this.touch(entry, reader.number());
  }
}
