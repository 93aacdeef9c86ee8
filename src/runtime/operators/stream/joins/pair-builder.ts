import { type Batch, BATCH_ROWS, type Column } from "../../../../data/batch.js";
import { referToRows } from "../../../../data/gather.js";
import type { StreamLayout } from "../../../../planner/stream-operators.js";
import type { ItemMap } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import { ChangelogBuilder } from "../changelog-builder.js";
import { LEFT } from "./join-rules.js";

const REMEMBERED_ITEMS = 2048;

/**
 * Collects the pairs that the rows of one side's batch form with the other side's stored rows. The first are never
 * decoded, and a stored row that many of them match is decoded once. The stored rows must not change before `take`.
 */
export class PairBuilder {
  private length = 0;
  private readonly rows = new Int32Array(BATCH_ROWS);
  private readonly partners = new Int32Array(BATCH_ROWS);
  private readonly kinds = new Uint8Array(BATCH_ROWS);
  private readonly decoded: ChangelogBuilder;
  /** By the low bits of an item: the latest such item that was decoded, and its row in `decoded`. */
  private readonly rememberedItems = new Int32Array(REMEMBERED_ITEMS).fill(NONE);
  private readonly rememberedRows = new Int32Array(REMEMBERED_ITEMS);

  constructor(
    private readonly side: number,
    private readonly inputs: readonly StreamLayout[],
    private readonly stored: ItemMap,
    private readonly hasKinds: boolean,
  ) {
    this.decoded = new ChangelogBuilder({ columns: inputs[1 - side].columns, rowKind: null });
  }

  get full(): boolean {
    return this.length === BATCH_ROWS;
  }

  add(row: number, item: number, kind: number): void {
    const slot = item & (REMEMBERED_ITEMS - 1);
    if (this.rememberedItems[slot] !== item) {
      this.rememberedItems[slot] = item;
      this.rememberedRows[slot] = this.decoded.length;
      this.decoded.encoded(this.stored.key(item)).endRow();
    }
    this.rows[this.length] = row;
    this.partners[this.length] = this.rememberedRows[slot];
    this.kinds[this.length++] = kind;
  }

  /** The pairs so far, as one batch or none. */
  take(input: Batch): Batch[] {
    const { length, side } = this;
    if (length === 0) return [];
    const [rows, partners] = [this.rows.slice(0, length), this.partners.slice(0, length)];
    const own = input.columns.slice(0, this.inputs[side].columns.length).map((column) => referToRows(column, rows));
    const others = this.decoded.take()[0].columns.map((column) => referToRows(column, partners));
    const columns: Column[] = side === LEFT ? [...own, ...others] : [...others, ...own];
    if (this.hasKinds) columns.push({ encoding: "number", validity: null, values: this.kinds.slice(0, length) });
    this.length = 0;
    this.rememberedItems.fill(NONE);
    return [{ length, columns }];
  }
}
