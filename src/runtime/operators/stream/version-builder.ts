import type { Batch, Column } from "../../../data/batch.js";
import { concatBatches } from "../../../data/concat.js";
import { referToRows } from "../../../data/gather.js";
import { INSERT, UPDATE_AFTER, UPDATE_BEFORE } from "../../../data/row-kind.js";
import { typesOf } from "../../../data/types.js";
import type { StreamLayout } from "../../../planner/stream-operators.js";
import type { RowCell } from "../../state/cells.js";
import { ChangelogBuilder } from "./changelog-builder.js";

/**
 * The changelog of rows that replace their key's row. It refers to the rows of the batch, so a key that changes many times
 * in one batch has its old row decoded once, and only its last one encoded.
 */
export class VersionBuilder {
  private readonly replaced: ChangelogBuilder;
  /** The row of this batch that each key has now. */
  private readonly latest = new Map<number, number>();
  /** For each change, a row of the batch or, beyond its length, of `replaced`. */
  private rows: number[] = [];
  private kinds: number[] = [];

  /** With `skipsRepeats`, a row that equals the one it replaces gives nothing. */
  constructor(
    private readonly input: StreamLayout,
    private readonly stored: RowCell,
    private readonly skipsRepeats: boolean,
  ) {
    this.replaced = new ChangelogBuilder({ columns: input.columns, rowKind: null });
  }

  replace(key: number, batch: Batch, row: number): void {
    const { stored, replaced } = this;
    let former = this.latest.get(key);
    if (this.skipsRepeats && this.isRepeat(key, batch.columns, row, former)) return;
    if (former === undefined && stored.has(key)) {
      former = batch.length + replaced.length;
      replaced.encoded(stored.get(key)).endRow();
    }
    if (former !== undefined) this.give(former, UPDATE_BEFORE);
    this.give(row, former === undefined ? INSERT : UPDATE_AFTER);
    this.latest.set(key, row);
  }

  /** Stores each key's last row, and gives the changes as one batch or none. */
  finish(batch: Batch): Batch[] {
    const { stored } = this;
    if (this.rows.length === 0) return [];
    this.latest.forEach((row, key) => stored.set(key, stored.codec.encode(batch.columns, row)));
    const versions = concatBatches([batch, ...this.replaced.take()], typesOf(this.input.columns));
    const rows = new Int32Array(this.rows);
    const kinds: Column = { encoding: "number", validity: null, values: new Uint8Array(this.kinds) };
    [this.rows, this.kinds] = [[], []];
    this.latest.clear();
    return [{ length: rows.length, columns: [...versions.columns.map((column) => referToRows(column, rows)), kinds] }];
  }

  private give(row: number, kind: number): void {
    this.rows.push(row);
    this.kinds.push(kind);
  }

  private isRepeat(key: number, columns: readonly Column[], row: number, former: number | undefined): boolean {
    const { stored } = this;
    if (former !== undefined && differInANumber(columns, row, former)) return false;
    if (former !== undefined) stored.set(key, stored.codec.encode(columns, former));
    return stored.has(key) && stored.holds(key, stored.codec.encode(columns, row));
  }
}

function differInANumber(columns: readonly Column[], a: number, b: number): boolean {
  for (const column of columns) {
    if (column.encoding !== "number" || column.validity !== null) continue;
    // Not `!==`, which holds for two NaNs.
    if (column.values[a] < column.values[b] || column.values[a] > column.values[b]) return true;
  }
  return false;
}
