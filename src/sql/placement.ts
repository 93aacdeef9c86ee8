/** What a query block's hints, or a table's options, ask for. The planner chooses what is left out. */
export interface Placement {
  readonly parallelism?: number;
  readonly slotSharingGroup?: string;
}

/**
 * Marks the node at the top of a query block with its `Placement`. Hints never change what a plan computes, so this is
 * a symbol: copies of the node keep it, and comparisons of plans do not see it.
 */
export const BLOCK_HINTS = Symbol("block hints");

export function hintsOn(plan: object): Placement | undefined {
  return (plan as { readonly [BLOCK_HINTS]?: Placement })[BLOCK_HINTS];
}

export function asksForAnything({ parallelism, slotSharingGroup }: Placement): boolean {
  return parallelism !== undefined || slotSharingGroup !== undefined;
}
