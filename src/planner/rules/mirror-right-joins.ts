import type { Rule } from "../context.js";
import { rewrite } from "../tree.js";

/** Turns right joins into left joins, so that no later rule needs to know them. */
export const mirrorRightJoins: Rule = (plan) =>
  rewrite(plan, (node) =>
    node.kind === "join" && node.type === "right"
      ? { ...node, type: "left", left: node.right, right: node.left }
      : node,
  );
