import { simplify, simplifyCondition } from "../../expr/simplify.js";
import type { Rule } from "../context.js";
import { mapExprs, rewrite } from "../tree.js";

/** Folds constants and simplifies every expression. */
export const simplifyExpressions: Rule = (plan, { functions }) =>
  rewrite(plan, (node) => {
    const simplifyPart = node.kind === "filter" || node.kind === "join" ? simplifyCondition : simplify;
    return mapExprs(node, (expr) => simplifyPart(expr, functions));
  });
