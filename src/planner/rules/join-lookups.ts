import { SqlError } from "../../common/errors.js";
import type { Rule } from "../context.js";
import { join } from "../plan.js";
import { rewrite } from "../tree.js";

/** In a batch nothing changes while the job runs, so a lookup is an ordinary join. */
export const joinLookups: Rule = (plan) =>
  rewrite(plan, (node) => {
    if (node.kind !== "temporal-join") return node;
    if (node.time === null) return join(node.type, node.left, node.right, [node.condition]);
    throw new SqlError(
      "FOR SYSTEM_TIME AS OF an event time only runs as a stream. Set 'execution.runtime-mode' to 'streaming'.",
    );
  });
