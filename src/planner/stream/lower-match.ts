import type { ColumnId } from "../../expr/expr.js";
import { isMatchTime, lookupOutput, type PatternLookup, type RowPattern } from "../../sql/row-pattern.js";
import type { MatchRecognize } from "../plan.js";
import { printPattern } from "../print/print-match.js";
import { requireInsertOnly, requireTime, type Role } from "./facts.js";
import type { Identities } from "./identities.js";
import type { Flow, Lowering } from "./lowering.js";
import { addStateful, inStoredOrder } from "./stateful.js";

export function lowerMatch(plan: MatchRecognize, lowering: Lowering): Flow {
  const { partitionBy: keys, thenBy, pattern, measures } = plan;
  const { identities } = lowering;
  const flow = inStoredOrder(lowering.lower(plan.input), lowering);
  const time = requireTime(flow, plan.time, "the ORDER BY of MATCH_RECOGNIZE");
  requireInsertOnly(flow, "MATCH_RECOGNIZE");
  for (const lookup of pattern.lookups) identities.define(lookupOutput(lookup), describeLookup(lookup, identities));
  const roles = new Map<ColumnId, Role>();
  for (const { output, expr } of measures) {
    identities.define(output, identities.expr(expr));
    if (isMatchTime(pattern, expr)) roles.set(output.id, { kind: "time", domain: time.domain });
    if (expr.kind === "call" && expr.name === "PROCTIME") roles.set(output.id, { kind: "time", domain: "processing" });
  }
  return addStateful(
    {
      operator: { kind: "match-recognize", time, thenBy, pattern, measures },
      inputs: [{ flow, keys }],
      output: { columns: [...keys, ...measures.map(({ output }) => output)], roles },
      shape: {
        columns: identities.columns(flow.columns),
        order: `${identities.expr(time.column)}, then ${identities.order(thenBy)}`,
        ...describePattern(pattern, identities),
      },
    },
    lowering,
  );
}

function describePattern(pattern: RowPattern, identities: Identities): Record<string, string> {
  return {
    pattern: printPattern(pattern),
    definitions: pattern.terms
      .map(({ variable, condition }) => `${variable} AS ${identities.expr(condition)}`)
      .join(", "),
    values: identities.columns(pattern.lookups.map(lookupOutput)),
  };
}

function describeLookup(lookup: PatternLookup, identities: Identities): string {
  if (lookup.kind === "time") return "MATCH_ROWTIME()";
  const value =
    lookup.kind === "aggregate"
      ? identities.call(lookup.call)
      : `${lookup.kind.toUpperCase()}(${identities.expr(lookup.expr)}, ${lookup.offset})`;
  return `${value} OF ${lookup.variable ?? "*"}`;
}
