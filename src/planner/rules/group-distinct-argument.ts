import { isVolatile } from "../../expr/build.js";
import { exprKey } from "../../expr/walk.js";
import { extend } from "../columns.js";
import type { Rule } from "../context.js";
import { distinct } from "../plan.js";
import { rewrite } from "../tree.js";

const ORDER_FREE = new Set(["COUNT", "SUM", "AVG", "MIN", "MAX"]);

/** Where all aggregates are DISTINCT over one value, groups by that value first. Both steps then run in two phases. */
export const groupDistinctArgument: Rule = (plan, context) =>
  rewrite(plan, (node) => {
    if (node.kind !== "aggregate") return node;
    const argument = node.aggregates.at(0)?.args.at(0);
    if (argument === undefined || isVolatile(argument)) return node;
    const applies = node.aggregates.every(
      ({ name, args, distinct, filter }) =>
        ORDER_FREE.has(name) && distinct && !filter && args.length === 1 && exprKey(args[0]) === exprKey(argument),
    );
    if (!applies) return node;
    const value = context.newColumn(argument.kind === "column" ? argument : { name: "value", type: argument.type });
    return {
      ...node,
      input: distinct(extend(node.input, [{ output: value, expr: argument }]), [...node.keys, value]),
      aggregates: node.aggregates.map((aggregate) => ({ ...aggregate, args: [value], distinct: false })),
    };
  });
