import { median } from "../figures.js";

/** How much a figure may grow and still count as flat. */
export interface Allowance {
  readonly share: number;
  readonly plus: number;
}

export interface Growth {
  readonly early: number;
  readonly late: number;
  readonly limit: number;
  readonly isFlat: boolean;
}

/**
 * Compares the medians of the first and the last third of a stretch, which the swings of a restart do not move. A third
 * in which most samples are missing is not flat, so a process that died or was never measured cannot pass.
 */
export function growthOf(values: readonly number[], { share, plus }: Allowance): Growth {
  const third = Math.floor(values.length / 3);
  const [early, late] = [values.slice(0, third), values.slice(values.length - third)].map((part) => {
    const measured = part.filter(Number.isFinite);
    return measured.length > third / 2 ? median(measured) : NaN;
  });
  const limit = early * (1 + share) + plus;
  return { early, late, limit, isFlat: late <= limit };
}
