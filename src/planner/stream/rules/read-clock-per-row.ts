import { timestamp } from "../../../data/types.js";
import { call, cast } from "../../../expr/build.js";
import type { Expr } from "../../../expr/expr.js";
import { literal } from "../../../expr/literal.js";
import { transform } from "../../../expr/walk.js";
import type { Rule } from "../../context.js";
import { mapExprs, rewrite } from "../../tree.js";

const LOCAL = new Set(["CURRENT_DATE", "CURRENT_TIME", "LOCALTIME", "LOCALTIMESTAMP"]);

/** In a batch, CURRENT_TIMESTAMP and its kin give the start of the statement. A stream has no such moment. */
export const readClockPerRow: Rule = (plan) => rewrite(plan, (node) => mapExprs(node, withRowClock));

export function withRowClock(expr: Expr): Expr {
  return transform(expr, (part) => {
    if (part.kind !== "call" || part.args.length > 0) return part;
    const now = call("CURRENT_ROW_TIMESTAMP", []);
    if (part.name === "CURRENT_TIMESTAMP") return now;
    if (LOCAL.has(part.name)) return cast(cast(now, timestamp(3)), part.type);
    if (part.name !== "UNIX_TIMESTAMP") return part;
    const second = literal({ kind: "CHAR", length: 6 }, "SECOND");
    return cast(call("TIMESTAMPDIFF", [second, literal(now.type, 0), now]), part.type);
  });
}
