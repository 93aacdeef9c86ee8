import { DataError } from "../../../common/errors.js";
import type { FileSchema } from "../format.js";
import { checkColumnCount } from "../limits.js";
import { shown } from "../text/text-error.js";

/** Distinct names for the cells of a header. */
export function columnNames(cells: readonly string[]): string[] {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  return cells.map((cell, index) => {
    // Spreadsheets wrap long names, and macOS stores accents as characters of their own.
    const base = cell.trim().replace(/\s+/g, " ").normalize() || `column${index}`;
    let name = base;
    while (taken.has(name)) {
      repeats.set(base, (repeats.get(base) ?? 0) + 1);
      name = `${base}_${repeats.get(base)}`;
    }
    taken.add(name);
    return name;
  });
}

/** Where each of the schema's fields stands in the records of a file, and how many fields a record has. */
export interface Layout {
  readonly positions: readonly number[];
  readonly width: number;
}

export function layoutByPosition({ fields }: FileSchema): Layout {
  return { positions: fields.map((_, index) => index), width: fields.length };
}

/** Goes by name if the header has every name, and by position if that contradicts none of them. */
export function layoutByHeader(header: readonly string[], schema: FileSchema, path: string): Layout {
  checkColumnCount(path, header.length);
  const names = columnNames(header);
  const exact = new Map(names.map((name, position) => [name, position]));
  const folded = new Map(names.map((name, position) => [name.toLowerCase(), position]));
  const positions = schema.fields.map(
    ({ name }) => exact.get(name) ?? folded.get(columnNames([name])[0].toLowerCase()) ?? -1,
  );
  const missing = schema.fields[positions.indexOf(-1)];
  if (missing === undefined && new Set(positions).size === positions.length) {
    if (!schema.inferred) return { positions, width: header.length };
    // Delimiters at the end of the header make no columns.
    const width = positions.length;
    const used = new Set(positions);
    const extra = names.find((_, at) => !used.has(at) && (at < width || header[at].trim() !== ""));
    if (extra === undefined) return { positions, width };
    throw new DataError(
      `${path}: the header has a column ${shown(extra)} that the first file lacks. Declare the table.`,
    );
  }
  if (!schema.inferred && positions.every((position, index) => position < 0 || position === index)) {
    return layoutByPosition(schema);
  }
  throw new DataError(`${path}: the header ${shown(header.join())} has no column ${shown(missing?.name ?? "")}.`);
}
