import type { PlannerContext } from "../context.js";
import { type Size, sizeOf } from "../estimates/cost-model.js";
import type { Plan } from "../plan.js";
import type { JoinGraph, Link, Part } from "./join-graph.js";

const MAX_EXHAUSTIVE_RELATIONS = 10;
/** Where many relations share a key, each is tried with only this many of the smallest. */
const MAX_GREEDY_PARTNERS = 8;

interface Candidate extends Part {
  readonly size: Size;
  readonly cost: number;
}

/** The cheapest way to join all relations that a search of reasonable length finds. */
export function bestJoinOrder(graph: JoinGraph, context: PlannerContext): Plan {
  const leaves = graph.leaves().map((leaf) => ({ ...leaf, size: sizeOf(context.estimate(leaf.plan)), cost: 0 }));
  const best = leaves.length <= MAX_EXHAUSTIVE_RELATIONS ? exhaustive(leaves, graph, context) : undefined;
  return (best ?? greedy(leaves, graph, context)).plan;
}

/** Dynamic programming over the subsets that need no cross product. Gives nothing if the whole needs one. */
function exhaustive(leaves: readonly Candidate[], graph: JoinGraph, context: PlannerContext): Candidate | undefined {
  const best = new Array<Candidate | undefined>(2 ** leaves.length).fill(undefined);
  leaves.forEach((leaf, index) => (best[2 ** index] = leaf));
  for (let set = 3; set < best.length; set++) {
    // Every order gives the same rows, so they are estimated once, from the first.
    let first: Candidate | undefined;
    let cheapest: { left: Candidate; right: Candidate; cost: number } | undefined;
    for (let subset = set & -set; subset !== set; subset = (subset - set) & set) {
      const [left, right] = [best[subset], best[set ^ subset]];
      const link = left && right && graph.link(left.members, right.members);
      if (!link || link.by === "none" || (link.type === "inner" && left.members > right.members)) continue;
      first ??= combine(left, right, link, graph, context);
      const cost = costOf(left, right, link, first.size, context);
      if (cheapest === undefined || cost < cheapest.cost) cheapest = { left, right, cost };
    }
    if (first && cheapest)
      best[set] = { ...first, plan: graph.join(cheapest.left, cheapest.right), cost: cheapest.cost };
  }
  return best.at(-1);
}

/** Keeps making the join with the fewest rows, and a cross product only when there is nothing else. */
function greedy(leaves: readonly Candidate[], graph: JoinGraph, context: PlannerContext): Candidate {
  const joinsOf = (part: Candidate, others: readonly Candidate[]): Candidate[] => {
    const joins: Candidate[] = [];
    for (const other of others.toSorted(bySize)) {
      const forward = graph.link(part.members, other.members);
      const [left, right, link] = forward
        ? [part, other, forward]
        : [other, part, graph.link(other.members, part.members)];
      if (link && link.by !== "none") joins.push(combine(left, right, link, graph, context));
      if (joins.length === MAX_GREEDY_PARTNERS) break;
    }
    return joins;
  };
  let parts = leaves;
  let options: Candidate[] = [];
  while (parts.length > 1) {
    if (options.length === 0) options = parts.flatMap((part, index, all) => joinsOf(part, all.slice(index + 1)));
    if (options.length === 0) {
      const [left, right] = parts.filter(({ members }) => graph.canLead(members)).sort(bySize);
      options = [combine(left, right, { type: "inner", by: "none" }, graph, context)];
    }
    const next = options.reduce((best, option) => (option.size.rows < best.size.rows ? option : best));
    const isApart = ({ members }: Candidate): boolean => (members & next.members) === 0n;
    const others = parts.filter(isApart);
    options = options.filter(isApart).concat(joinsOf(next, others));
    parts = [...others, next];
  }
  return parts[0];
}

function bySize(a: Candidate, b: Candidate): number {
  return a.size.rows - b.size.rows;
}

function combine(left: Candidate, right: Candidate, link: Link, graph: JoinGraph, context: PlannerContext): Candidate {
  const plan = graph.join(left, right);
  const size = sizeOf(context.estimate(plan));
  return { members: left.members | right.members, plan, size, cost: costOf(left, right, link, size, context) };
}

function costOf(left: Candidate, right: Candidate, link: Link, result: Size, { costs }: PlannerContext): number {
  return left.cost + right.cost + costs.join(link.type, left.size, right.size, link.by === "keys", result.rows);
}
