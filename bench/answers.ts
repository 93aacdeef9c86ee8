/** A result as text. Floating-point numbers stay numbers, which marks them as approximate. */
export interface Answer {
  readonly names: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

export type Cell = string | number | null;

/**
 * How Weir's answer to a query differs from DuckDB's, if it does. Rows that tie in the final ORDER BY may come in any
 * order. Values must be identical, except that where DuckDB divides in doubles, Weir's decimal must be that double
 * rounded to its last digit.
 */
export function differenceBetween(weir: Answer, duckdb: Answer, sql: string): string | undefined {
  if (weir.rows.length !== duckdb.rows.length)
    return `${weir.rows.length} rows, where DuckDB has ${duckdb.rows.length}`;
  if (weir.rows.length === 0) return undefined;
  if (weir.names.join() !== duckdb.names.join())
    return `columns ${weir.names.join()}, where DuckDB has ${duckdb.names.join()}`;
  const keys = sortKeysOf(sql).map((name) => duckdb.names.indexOf(name));
  const [ours, theirs] = [weir, duckdb].map(({ rows }) => withTiesSorted(rows, keys));
  const row = ours.findIndex((cells, index) => cells.some((cell, column) => !agree(cell, theirs[index][column])));
  return row < 0 ? undefined : `row ${row + 1} is ${ours[row].join("|")}, where DuckDB has ${theirs[row].join("|")}`;
}

function sortKeysOf(sql: string): string[] {
  const keys = /^ORDER BY (.*)/m.exec(sql)?.[1].split(",") ?? [];
  return keys.map((key) => key.replace(/`| DESC/g, "").trim());
}

function withTiesSorted(rows: Answer["rows"], keys: readonly number[]): Answer["rows"] {
  let run = 0;
  return rows
    .map((cells, index) => {
      if (index > 0 && keys.some((key) => cells[key] !== rows[index - 1][key])) run++;
      return { cells, run, text: cells.join("|") };
    })
    .sort((a, b) => a.run - b.run || (a.text < b.text ? -1 : 1))
    .map(({ cells }) => cells);
}

function agree(ours: Cell, theirs: Cell): boolean {
  if (typeof theirs !== "number" || ours === null) return ours === theirs;
  const decimals = String(ours).split(".")[1]?.length ?? 0;
  return Math.abs(Number(ours) - theirs) <= 0.5 * 10 ** -decimals + 1e-12 * Math.abs(theirs);
}
