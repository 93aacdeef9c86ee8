/** The highest whole number up to `high` that `fits`, given that `low` does. */
export function highestThatFits(low: number, high: number, fits: (candidate: number) => boolean): number {
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function sum(amounts: Iterable<number>): number {
  let total = 0;
  for (const amount of amounts) total += amount;
  return total;
}

export function toThousandths(value: number): number {
  return Math.round(value * 1000) / 1000;
}
