import { escapeControls } from "../../common/printable.js";
import type { ColumnId } from "../../expr/expr.js";
import { type ColumnNamer, printName } from "../../expr/print.js";
import type { Scan } from "../plan.js";

/** Tells apart columns of one name: the second that it meets is `name#2`. */
export function createNamer(): ColumnNamer {
  const labels = new Map<ColumnId, string>();
  const counts = new Map<string, number>();
  return ({ id, name }) => {
    let label = labels.get(id);
    if (label === undefined) {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      label = count === 1 ? printName(name) : `${printName(name)}#${count}`;
      labels.set(id, label);
    }
    return label;
  };
}

export function tableName({ name }: Scan["table"]): string {
  return escapeControls(name.replace(/^`?default_catalog`?\.`?default_database`?\./, ""));
}

export function scanName({ table }: Scan): string {
  return `Scan ${tableName(table)}`;
}
