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

/** Compares medians. If most samples of either kind are missing it is not flat, so what was not measured cannot pass. */
export function growthOf(before: readonly number[], after: readonly number[], { share, plus }: Allowance): Growth {
  const [early, late] = [before, after].map((part) => {
    const measured = part.filter(Number.isFinite);
    return measured.length > part.length / 2 ? median(measured) : NaN;
  });
  const limit = early * (1 + share) + plus;
  return { early, late, limit, isFlat: late <= limit };
}
