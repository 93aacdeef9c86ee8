import { highestThatFits, sum } from "../../../common/numbers.js";

export interface Claim {
  readonly min: number;
  readonly max: number;
  readonly held: number;
}

/**
 * Divides `capacity` by max-min fairness.
 *
 * 1. In the order given, each claim gets its minimum if that is still there, and otherwise nothing.
 * 2. The rest raises the smallest shares first, each up to its maximum.
 * 3. What cannot be divided evenly goes to those who hold the most, so that no slot moves for nothing.
 */
export function fairShares(claims: readonly Claim[], capacity: number): number[] {
  let left = capacity;
  const admitted = claims.map((claim): Claim => {
    if (claim.min > left) return { min: 0, max: 0, held: 0 };
    left -= claim.min;
    return claim;
  });
  const sharesAt = (level: number): number[] => admitted.map(({ min, max }) => Math.max(min, Math.min(max, level)));
  const level = highestThatFits(0, capacity, (candidate) => sum(sharesAt(candidate)) <= capacity);
  const shares = sharesAt(level);
  const hungry = [...admitted.keys()].filter((index) => shares[index] === level && admitted[index].max > level);
  hungry.sort((a, b) => admitted[b].held - admitted[a].held);
  for (const index of hungry.slice(0, capacity - sum(shares))) shares[index]++;
  return shares;
}
