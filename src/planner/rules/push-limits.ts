import { outputsOf } from "../columns.js";
import type { Rule } from "../context.js";
import type { Limit, Plan } from "../plan.js";
import { rewrite } from "../tree.js";

/** Moves a limit below projections and merges it with another, so that it sits right on its sort or scan. */
export const pushLimits: Rule = (plan) => rewrite(plan, (node) => (node.kind === "limit" ? push(node) : node));

function push(limit: Limit): Plan {
  const { input, offset, count } = limit;
  if (count === 0) return { kind: "values", columns: outputsOf(input), rows: [] };
  if (count === null && offset === 0) return input;
  if (input.kind === "project") return { ...input, input: push({ ...limit, input: input.input }) };
  if (input.kind !== "limit") return limit;
  const remaining = input.count === null ? count : Math.min(Math.max(0, input.count - offset), count ?? Infinity);
  return push({ ...input, offset: input.offset + offset, count: remaining });
}
