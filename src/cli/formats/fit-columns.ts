export interface ColumnNeed {
  readonly wanted: number;
  /** It is left out rather than made narrower than this. */
  readonly least: number;
}

/** A column of the result, or with `null` the mark that stands for those left out. */
export interface FittedColumn {
  readonly index: number | null;
  readonly width: number;
}

/** A border and two spaces. */
const PADDING = 3;
const GAP: FittedColumn = { index: null, width: 1 };

/** Narrows the widest columns until the table fits. If that is not enough, it leaves out those in the middle. */
export function fitColumns(needs: readonly ColumnNeed[], tableWidth: number): FittedColumn[] {
  const fits = (columns: readonly FittedColumn[]): boolean =>
    columns.reduce((sum, { width }) => sum + width + PADDING, 1) <= tableWidth;
  const layOut = (count: number, cap: number): FittedColumn[] => {
    const all = needs.map(({ wanted, least }, index) => ({ index, width: Math.max(least, Math.min(wanted, cap)) }));
    if (count === needs.length) return all;
    return [...all.slice(0, Math.ceil(count / 2)), GAP, ...all.slice(all.length - Math.floor(count / 2))];
  };
  let count = Math.min(needs.length, tableWidth);
  while (count > 1 && !fits(layOut(count, 0))) count--;
  let cap = Math.min(tableWidth, Math.max(...needs.map(({ wanted }) => wanted)));
  while (cap > 0 && !fits(layOut(count, cap))) cap--;
  return layOut(count, cap);
}
