/** Takes columns apart into leaves with repetition and definition levels: the inverse of `assemble`. */
import { DataError } from "../../../common/errors.js";
import { type Column, isValid, type ListColumn, type StructColumn } from "../../../data/batch.js";
import { allRows, gatherColumn } from "../../../data/gather.js";
import type { LeafNode, SchemaNode } from "./schema-tree.js";

export interface ShreddedLeaf {
  readonly leaf: LeafNode;
  readonly definitions: Uint8Array;
  readonly repetitions: Uint8Array;
  /** The `count` values that are not NULL. */
  readonly values: Column;
  readonly count: number;
}

/** For each entry: its row in the column at hand, or -1 if it ended at a NULL or an empty list further up. */
interface Entries {
  readonly rows: Int32Array;
  readonly definitions: Uint8Array;
  readonly repetitions: Uint8Array;
}

export function shred(node: SchemaNode, column: Column, rows: number): ShreddedLeaf[] {
  if (node.kind === "leaf" && column.validity === null) {
    const definitions = new Uint8Array(rows).fill(node.defined);
    return [{ leaf: node, definitions, repetitions: new Uint8Array(0), values: column, count: rows }];
  }
  return descend(
    node,
    column,
    { rows: allRows(rows), definitions: new Uint8Array(rows), repetitions: new Uint8Array(rows) },
    0,
  );
}

function descend(node: SchemaNode, column: Column, parent: Entries, depth: number): ShreddedLeaf[] {
  const entries = withoutNulls(parent, column, node.defined);
  switch (node.kind) {
    case "leaf": {
      const present = entries.rows.filter((row) => row >= 0);
      return [{ leaf: node, ...entries, values: gatherColumn(column, present), count: present.length }];
    }
    case "struct":
      return node.fields.flatMap((field, index) =>
        descend(field, (column as StructColumn).fields[index], entries, depth),
      );
    case "list": {
      const list = column as ListColumn;
      return descend(node.item, list.items, itemEntries(entries, list, depth + 1), depth + 1);
    }
  }
}

function withoutNulls(entries: Entries, { validity }: Column, defined: number): Entries {
  const [rows, definitions] = [entries.rows.slice(), entries.definitions.slice()];
  for (let entry = 0; entry < rows.length; entry++) {
    if (rows[entry] < 0) continue;
    if (isValid(validity, rows[entry])) definitions[entry] = defined;
    else if (definitions[entry] < defined) rows[entry] = -1;
    else throw new DataError("Parquet cannot hold a map with a NULL key.");
  }
  return { rows, definitions, repetitions: entries.repetitions };
}

/** An entry for each item, and one for each list that has none. */
function itemEntries(lists: Entries, { offsets }: ListColumn, depth: number): Entries {
  const sizeOf = (row: number): number => (row < 0 ? 0 : offsets[row + 1] - offsets[row]);
  const total = lists.rows.reduce((count, row) => count + Math.max(1, sizeOf(row)), 0);
  const items = { rows: new Int32Array(total), definitions: new Uint8Array(total), repetitions: new Uint8Array(total) };
  let at = 0;
  lists.rows.forEach((row, entry) => {
    const size = sizeOf(row);
    for (let item = 0; item < Math.max(1, size); item++, at++) {
      items.rows[at] = size === 0 ? -1 : offsets[row] + item;
      items.definitions[at] = lists.definitions[entry] + Number(size > 0);
      items.repetitions[at] = item === 0 ? lists.repetitions[entry] : depth;
    }
  });
  return items;
}
