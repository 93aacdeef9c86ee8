import type { ComponentChildren, VNode } from "preact";
import { Empty } from "./parts.js";

export type Column<Row> = readonly [
  title: string,
  cell: (row: Row, index: number) => ComponentChildren,
  /** `text` takes the width that is left, and wraps. */
  look?: "number" | "text",
];

interface Props<Row> {
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly empty?: ComponentChildren;
  readonly isSelected?: (row: Row) => boolean;
}

export function Table<Row>({ columns, rows, empty, isSelected }: Props<Row>): VNode {
  if (rows.length === 0 && empty !== undefined) return <Empty>{empty}</Empty>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(([title, , look]) => (
              <th class={look}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr class={isSelected?.(row) ? "selected" : undefined}>
              {columns.map(([, cell, look]) => (
                <td class={look}>{cell(row, index)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
