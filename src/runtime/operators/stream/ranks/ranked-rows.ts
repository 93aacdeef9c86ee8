import type { Batch, Column } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { Ranking, StreamLayout } from "../../../../planner/stream-operators.js";
import type { RowCell } from "../../../state/cells.js";
import { NONE } from "../../../state/part.js";
import { SortedItems } from "../../../state/sorted-items.js";
import type { Table } from "../../../state/table.js";
import { columnPicker } from "../stream-input.js";

/** Rows in the order of a ranking, for each entry of a table. Every operation takes logarithmic time. */
export class RankedRows {
  readonly items: SortedItems;
  readonly rows: RowCell;
  readonly sortColumnsOf: (batch: Batch) => Column[];
  /** For DENSE_RANK, an item for each set of rows that tie. */
  private readonly ties: SortedItems | null;

  constructor(
    owner: Table,
    private readonly ranking: Ranking,
    input: StreamLayout,
  ) {
    const columns = ranking.orderBy.map(({ column }) => column);
    this.items = new SortedItems(owner, typesOf(columns), ranking.orderBy);
    this.rows = this.items.row(typesOf(input.columns));
    this.ties = ranking.function === "DENSE_RANK" ? new SortedItems(owner, typesOf(columns), ranking.orderBy) : null;
    this.sortColumnsOf = columnPicker(input, columns);
  }

  insert(owner: number, batch: Batch, sortColumns: readonly Column[], row: number): number {
    const { items, rows } = this;
    const sortKey = items.codec.encode(sortColumns, row);
    this.ties?.add(owner, sortKey);
    const item = items.insert(owner, sortKey);
    rows.set(item, rows.codec.encode(batch.columns, row));
    return item;
  }

  /** A quick test that most rows fail once there are enough. It is for when no row is kept beyond the last rank. */
  mayRank(owner: number, sortColumns: readonly Column[], row: number, winsTies = false): boolean {
    const { items, ranking } = this;
    const count = (this.ties ?? items).count(owner);
    if (count === 0 || count < ranking.last) return true;
    const order = items.compare(items.codec.encode(sortColumns, row), items.key(items.last(owner)));
    return order < 0 || (order === 0 && (winsTies || ranking.function !== "ROW_NUMBER"));
  }

  remove(item: number): void {
    const { items, ties } = this;
    const isTied = (other: number): boolean => other !== NONE && items.compare(items.key(other), items.key(item)) === 0;
    if (ties !== null && !isTied(items.previous(item)) && !isTied(items.next(item))) {
      ties.remove(ties.find(items.ownerOf(item), items.key(item)));
    }
    items.remove(item);
  }

  rankOf(item: number): number {
    const { items } = this;
    if (this.ranking.function === "ROW_NUMBER") return items.positionOf(item) + 1;
    const counted = this.ties ?? items;
    return counted.positionOf(counted.find(items.ownerOf(item), items.key(item))) + 1;
  }

  /** The last item whose rank is at most this, or NONE. */
  lastWithin(owner: number, rank: number): number {
    const { items } = this;
    const counted = this.ties ?? items;
    if (rank < 1) return NONE;
    if (rank >= counted.count(owner)) return items.last(owner);
    const item = counted.at(owner, rank - 1);
    return this.ranking.function === "ROW_NUMBER" ? item : items.floor(owner, counted.key(item));
  }

  /** The item after this one or, after NONE, the first. */
  after(owner: number, item: number): number {
    return item === NONE ? this.items.first(owner) : this.items.next(item);
  }
}
