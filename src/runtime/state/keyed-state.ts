/**
 * The state of one stream operator, in typed arrays. An operator declares what it keeps, and gets snapshots for free:
 *
 *     const state = new KeyedState(context);
 *     const keys = state.keys(keyTypes);           // an entry for each key
 *     const timers = keys.timers();                // parts of an entry: `number`, `row`, `timers`, `Expiry`
 *     const waiting = new TimedItems(keys);        // items of an entry: also `ItemList`, `ItemMap`, `SortedItems`
 *     const rows = waiting.row(types);             // items have parts, and items, of their own
 *
 *     const key = keys.add(keys.codec.encode(keyColumns, row));
 *     rows.set(waiting.insert(key, time), rows.codec.encode(batch.columns, row));
 *     timers.setIfSooner(key, time);
 */
import { JobError } from "../../common/errors.js";
import { foldBytes } from "../../data/hash.js";
import type { Lease } from "../../data/memory.js";
import type { SqlType } from "../../data/types.js";
import { encodeUtf8 } from "../../data/utf8.js";
import { ByteReader, ByteWriter, encodedOf } from "./bytes.js";
import { KeyTable } from "./key-table.js";

/** The formats of a key group: all of it, and what has changed in it. */
const WHOLE = 1;
const CHANGES = 2;

/** The most that `ByteWriter.count` takes. */
const COUNT_BYTES = 5;

export class KeyedState {
  private readonly tables: KeyTable[] = [];

  constructor(private readonly context: { readonly memory: Lease; readonly keyGroups: number }) {}

  /** Entries, items, timers and bytes in use. It is 0 when nothing is kept. */
  get used(): number {
    return this.tables.reduce((total, table) => total + table.used, 0);
  }

  /** The first `partitionKeys` of `types` must be those of the input's keys, which decide an entry's key group. */
  keys(types: readonly SqlType[], partitionKeys = types.length): KeyTable {
    const table = new KeyTable(this.context.memory, this.context.keyGroups, types, partitionKeys);
    this.tables.push(table);
    return table;
  }

  /**
   * Each key group that has anything to say stands alone: the format, a hash of the layout, then each table's entries and
   * a NULL. Changes, which are those since the last snapshot, have each table's removed keys and a NULL before its entries.
   */
  snapshot(onlyChanges = false): Map<number, Uint8Array> {
    const saved = this.tables.map((table) => table.save(onlyChanges));
    const lists = saved.flatMap(({ removedKeys, entries }) => (onlyChanges ? [removedKeys, entries] : [entries]));
    const groups = new Map<number, Uint8Array>();
    const layout = this.layoutHash();
    for (let group = 0; group < this.context.keyGroups; group++) {
      const written = lists.map((list) => list.written(group));
      const size = written.flat().reduce((sum, { end }) => sum + end, 0);
      if (size === 0) continue;
      const writer = new ByteWriter(size + (2 + lists.length) * COUNT_BYTES);
      writer.count(onlyChanges ? CHANGES : WHOLE);
      writer.count(layout);
      for (const pieces of written) {
        for (const { view, start, end } of pieces) writer.raw(view, start, end);
        writer.null();
      }
      groups.set(group, writer.bytes.subarray(0, writer.end));
    }
    return groups;
  }

  /** Each group's bytes are a snapshot, and then any later changes. `owner` names the operator in errors. */
  restore(groups: ReadonlyMap<number, Uint8Array>, owner = "an operator"): void {
    const layout = this.layoutHash();
    for (const bytes of groups.values()) {
      const reader = new ByteReader().open(encodedOf(bytes));
      while (reader.at < bytes.length) {
        const format = reader.count();
        if (format !== WHOLE && format !== CHANGES) {
          throw new JobError(
            `The stored state of ${owner} has format ${format}, but this Weir reads up to ${CHANGES}.`,
          );
        }
        if (reader.count() !== layout)
          throw new JobError(`The stored state of ${owner} is not of the kind that it now keeps.`);
        for (const table of this.tables) {
          if (format === CHANGES) table.loadRemovals(reader);
          table.loadEntries(reader);
        }
      }
    }
  }

  private layoutHash(): number {
    const text = encodeUtf8(this.tables.map((table) => table.layout).join());
    return foldBytes(text, 0, text.length) >>> 0;
  }
}
