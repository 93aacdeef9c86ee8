import type { SqlType } from "../../../../data/types.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell } from "../../../state/cells.js";
import { ItemList, ItemMap } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import type { SortedItems } from "../../../state/sorted-items.js";
import type { Table } from "../../../state/table.js";

/**
 * Finds the sorted item that a retraction names, without reading through all that tie with it. Items do not keep their
 * numbers across a restore, so a row leads to its place in the order of arrival, by which ties are sorted.
 */
export class RowFinder {
  private readonly rows: ItemMap;
  private readonly copies: ItemList;
  private readonly arrivalOfCopy: NumberCell;
  private readonly arrivalOfItem: NumberCell;
  private readonly arrivals: NumberCell;

  constructor(
    owner: Table,
    private readonly items: SortedItems,
    types: readonly SqlType[],
  ) {
    this.rows = new ItemMap(owner, types);
    this.copies = new ItemList(this.rows);
    this.arrivalOfCopy = this.copies.number();
    this.arrivalOfItem = items.number();
    this.arrivals = owner.number();
  }

  add(owner: number, row: Encoded, item: number): void {
    const arrival = this.arrivals.add(owner, 1);
    this.arrivalOfCopy.set(this.copies.append(this.rows.add(owner, row)), arrival);
    this.arrivalOfItem.set(item, arrival);
  }

  /** Forgets the row's latest copy and gives its item, or NONE. */
  take(owner: number, row: Encoded, sortKey: Encoded): number {
    const { rows, copies, items } = this;
    const entry = rows.find(owner, row);
    if (entry === NONE) return NONE;
    const arrival = this.arrivalOfCopy.get(copies.last(entry));
    if (copies.count(entry) === 1) rows.remove(entry);
    else copies.remove(copies.last(entry));

    const first = items.find(owner, sortKey);
    if (this.arrivalOfItem.get(first) === arrival) return first;
    let [low, high] = [items.positionOf(first), items.positionOf(items.floor(owner, sortKey))];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.arrivalOfItem.get(items.at(owner, middle)) < arrival) low = middle + 1;
      else high = middle;
    }
    return items.at(owner, low);
  }
}
