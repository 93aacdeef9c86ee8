import type { SqlType } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import type { Accumulator } from "../../../../functions/definition.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import { NONE } from "../../../state/part.js";
import { SortedItems, TimedItems } from "../../../state/sorted-items.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator } from "./aggregator.js";

/** Keeps each entry's arguments in order of arrival. A retraction takes back the oldest that are the same. */
abstract class ArgumentLog implements Aggregator {
  /** Sorted by serial number. */
  protected readonly log: TimedItems;
  protected readonly rows: RowCell;
  private readonly byValue: { readonly items: SortedItems; readonly serials: NumberCell } | null = null;

  constructor(table: Table, types: readonly SqlType[], retracts: boolean) {
    this.log = new TimedItems(table);
    this.rows = this.log.row(types);
    if (!retracts) return;
    const items = new SortedItems(table, types);
    this.byValue = { items, serials: items.number() };
  }

  add(entry: number, args: Encoded, sign: number): void {
    const { log, byValue } = this;
    if (sign > 0) {
      const serial = log.count(entry) === 0 ? 0 : log.time(log.last(entry)) + 1;
      this.rows.set(log.insert(entry, serial), args);
      byValue?.serials.set(byValue.items.insert(entry, args), serial);
    } else if (byValue !== null) {
      const oldest = byValue.items.find(entry, args);
      if (oldest === NONE) return;
      log.remove(log.find(entry, byValue.serials.get(oldest)));
      byValue.items.remove(oldest);
    }
  }

  merge(entry: number, source: number): void {
    const { log } = this;
    for (let item = log.first(source); item !== NONE; item = log.next(item)) this.add(entry, this.rows.get(item), 1);
  }

  abstract result(entry: number): Value;
}

/** Any function at all. Each result costs a pass over the entry's rows. */
export class Replayed extends ArgumentLog {
  constructor(
    table: Table,
    types: readonly SqlType[],
    retracts: boolean,
    private readonly create: () => Accumulator,
  ) {
    super(table, types, retracts);
  }

  result(entry: number): Value {
    const accumulator = this.create();
    for (let item = this.log.first(entry); item !== NONE; item = this.log.next(item)) {
      accumulator.add(...(this.rows.values(item) as never[]));
    }
    return accumulator.result();
  }
}

/** FIRST_VALUE or LAST_VALUE under retraction. */
export class EndOfLog extends ArgumentLog {
  constructor(
    table: Table,
    type: SqlType,
    private readonly name: "FIRST_VALUE" | "LAST_VALUE",
  ) {
    super(table, [type], true);
  }

  override add(entry: number, args: Encoded, sign: number): void {
    if (!this.rows.codec.hasNull(args)) super.add(entry, args, sign);
  }

  result(entry: number): Value {
    const item = this.name === "FIRST_VALUE" ? this.log.first(entry) : this.log.last(entry);
    return item === NONE ? null : this.rows.values(item)[0];
  }
}
