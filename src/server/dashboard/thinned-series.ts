export const MAX_SAMPLES = 400;

/** Covers all of its life in bounded space: the latest items in full, and the older ones evenly and ever more sparsely. */
export class ThinnedSeries<T> {
  private readonly recent: T[] = [];
  private older: T[] = [];
  private aged = 0;
  private stride = 1;

  add(item: T): void {
    if (this.recent.push(item) <= MAX_SAMPLES / 2) return;
    const oldest = this.recent.shift()!;
    if (this.aged++ % this.stride !== 0 || this.older.push(oldest) <= MAX_SAMPLES / 2) return;
    this.older = this.older.filter((_, index) => index % 2 === 0);
    this.stride *= 2;
  }

  items(): T[] {
    return [...this.older, ...this.recent];
  }
}
