/**
 * What a row of a changelog does. A stream that can update carries this as one more TINYINT column, after the others,
 * so that filters, projections and exchanges need not know about it.
 */
export const INSERT = 0;
export const UPDATE_BEFORE = 1;
export const UPDATE_AFTER = 2;
export const DELETE = 3;

export type RowKind = typeof INSERT | typeof UPDATE_BEFORE | typeof UPDATE_AFTER | typeof DELETE;

export const ROW_KIND_NAMES = ["+I", "-U", "+U", "-D"] as const;

export function isRetraction(kind: number): boolean {
  return (kind & 1) === 1;
}

/**
 * - `insert-only` has no row kind column.
 * - `retract` takes a row back by repeating all of its values. Every updating stream between operators is one.
 * - `upsert` has no UPDATE_BEFORE: a row replaces or deletes the one with its primary key. Only at connectors.
 */
export type ChangelogMode = "insert-only" | "retract" | "upsert";
