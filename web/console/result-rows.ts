export const SHOWN_ROWS = 500;
/** An updating result has to be held whole, as any of its rows may be withdrawn. */
export const HELD_ROWS = 100_000;

const NUMBERS = /^(TINYINT|SMALLINT|INT|BIGINT|DECIMAL|FLOAT|DOUBLE)$/;

export type Fields = readonly (string | null)[];

export interface Change {
  readonly kind: "+I" | "-U" | "+U" | "-D";
  readonly fields: Fields;
}

interface SortKey {
  readonly position: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface ResultHead {
  readonly columns: readonly { readonly name: string; readonly type: { readonly kind: string } }[];
  readonly preformatted?: boolean;
  readonly stream?: { readonly updating: boolean; readonly order: readonly SortKey[] };
}

/** What the console keeps of a result: a batch's first rows, a stream's latest, and the table that updates build. */
export class ResultRows {
  changes: readonly Change[] = [];
  received = 0;
  /** The rows of an updating result, by their places on the screen. */
  private readonly rows = new Map<number, Fields>();
  private readonly placesOfRow = new Map<string, number[]>();
  /** Of rows whose new values are yet to come. An update stays where it was, so that the table does not jump. */
  private readonly vacated = new Set<number>();
  private nextPlace = 0;

  constructor(readonly head: ResultHead) {}

  get isUpdating(): boolean {
    return this.head.stream?.updating ?? false;
  }

  get size(): number {
    return this.isUpdating ? this.rows.size : this.received;
  }

  /** There is no point in reading on. */
  get isFull(): boolean {
    return this.head.stream === undefined ? this.received > SHOWN_ROWS : this.rows.size > HELD_ROWS;
  }

  isNumber(position: number): boolean {
    return NUMBERS.test(this.head.columns[position].type.kind);
  }

  add(changes: readonly Change[]): void {
    const all = this.changes.concat(changes);
    this.changes = this.head.stream === undefined ? all.slice(0, SHOWN_ROWS) : all.slice(-SHOWN_ROWS);
    this.received += changes.length;
    if (this.isUpdating) for (const change of changes) this.apply(change);
  }

  /** The first rows of what the updates have built. */
  table(): Fields[] {
    return [...this.rows]
      .sort(([place, row], [otherPlace, other]) => this.compare(row, other) || place - otherPlace)
      .slice(0, SHOWN_ROWS)
      .map(([, row]) => row);
  }

  private apply({ kind, fields }: Change): void {
    const key = JSON.stringify(fields);
    const places = this.placesOfRow.get(key) ?? [];
    if (kind.startsWith("+")) {
      const [place = this.nextPlace++] = this.vacated;
      this.vacated.delete(place);
      this.rows.set(place, fields);
      places.push(place);
    } else if (places.length > 0) {
      const place = places.pop()!;
      this.rows.delete(place);
      this.vacated.add(place);
    }
    if (places.length === 0) this.placesOfRow.delete(key);
    else this.placesOfRow.set(key, places);
  }

  private compare(row: Fields, other: Fields): number {
    for (const { position, descending, nullsFirst } of this.head.stream?.order ?? []) {
      const [a, b] = [row[position], other[position]];
      if (a === b) continue;
      if (a === null || b === null) return (a === null) === nullsFirst ? -1 : 1;
      const sign = this.isNumber(position) ? compareNumbers(a, b) : a < b ? -1 : 1;
      return descending ? -sign : sign;
    }
    return 0;
  }
}

/** Two that a double cannot tell apart have as many digits, so their texts decide. */
function compareNumbers(a: string, b: string): number {
  return Number(a) - Number(b) || (a < b === a.startsWith("-") ? 1 : -1);
}
