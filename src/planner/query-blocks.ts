import { hintsOn, type Placement } from "../sql/placement.js";
import { perNode } from "./columns.js";
import type { Plan, Query } from "./plan.js";
import { inputsOf, mapInputs, nodesOf } from "./tree.js";

/** Follows the hints of each query block through the optimiser, which knows nothing of blocks. */

export interface QueryBlock {
  readonly placement: Placement;
  readonly outer: QueryBlock | null;
}

/** All that is outside any block with hints. */
export const NO_BLOCK: QueryBlock = { placement: {}, outer: null };

const BLOCK = Symbol("block");

type Tagged = Plan & { readonly [BLOCK]?: QueryBlock };

/** Tags each node with its block. Call it before the rules. A query without hints stays as it is. */
export function withBlocks(query: Query): Query {
  const tag = (node: Plan, outer: QueryBlock): Tagged => {
    const placement = hintsOn(node);
    const block = placement === undefined ? outer : { placement, outer };
    return { ...mapInputs(node, (input) => tag(input, block)), [BLOCK]: block };
  };
  const hasHints = nodesOf(query.plan).some((node) => hintsOn(node) !== undefined);
  return hasHints ? { ...query, plan: tag(query.plan, NO_BLOCK) } : query;
}

/**
 * The block of a node of the optimised plan, whose parent is in `above`. A node that a rule has made has no tag:
 *
 * 1. A grouping or Top-N that was put under a node of a block does part of that node's work.
 * 2. A join is in the innermost block that has both of its sides.
 * 3. Anything else, such as a filter that was pushed down, goes with its input.
 */
export function blockOf(node: Tagged, above: QueryBlock): QueryBlock {
  const isHelper = node[BLOCK] === undefined && (node.kind === "aggregate" || node.kind === "top-n");
  return isHelper && above !== NO_BLOCK ? above : blockBelow(node);
}

const blockBelow: (node: Plan) => QueryBlock = perNode((node: Tagged) => {
  const inputs = node.kind === "shared" ? [node.source] : inputsOf(node);
  return node[BLOCK] ?? (inputs.length === 0 ? NO_BLOCK : inputs.map(blockBelow).reduce(commonBlock));
});

function commonBlock(a: QueryBlock, b: QueryBlock): QueryBlock {
  for (let inner: QueryBlock | null = a; inner !== null; inner = inner.outer) if (encloses(inner, b)) return inner;
  return NO_BLOCK;
}

function encloses(outer: QueryBlock, block: QueryBlock | null): boolean {
  return block !== null && (block === outer || encloses(outer, block.outer));
}
