import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { TRUE } from "../../expr/literal.js";
import type { Expression, MatchTable, Name } from "../ast.js";
import { checkDistinct, NameIndex } from "../names.js";
import type { PatternTerm, RowPattern } from "../row-pattern.js";
import { newClause } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindExpression } from "./expression.js";
import { bindFrom } from "./from.js";
import { orderingOf, sortKeys } from "./ordering.js";
import { PatternLookups } from "./pattern-lookups.js";
import { materialize } from "./plans.js";
import { type Relation, Scope } from "./scope.js";
import { bindLength, checkWindowTime } from "./window-shape.js";

export function bindMatch(node: MatchTable, around: Environment): Relation {
  const environment = { ...around, outer: null };
  const { binding } = environment;
  const input = bindFrom(node.table, environment);
  const bindKey = (key: Expression, clause: string): Expr =>
    bindExpression(key, newClause(`the ${clause} of MATCH_RECOGNIZE`, environment, input.scope, { steps: null }));
  const keyNames = node.partitionBy.map(keyName);
  checkDistinct([...keyNames, ...node.measures.map(({ name }) => name)], "column");
  const keys = node.partitionBy.map((key) => bindKey(key, "PARTITION BY"));
  const orderings = node.orderBy.map((item) => orderingOf(bindKey(item.expression, "ORDER BY"), item));
  if (orderings.length === 0 || orderings[0].descending) {
    const { position } = node.orderBy[0] ?? node;
    throw new SqlError("MATCH_RECOGNIZE needs an ORDER BY that starts with a time attribute, ascending.", position);
  }
  checkWindowTime(orderings[0].expr, "The ORDER BY of MATCH_RECOGNIZE", node.orderBy[0].position);
  const { plan, output } = materialize(input.plan, [...keys, ...orderings.map(({ expr }) => expr)], binding);
  const keyColumns = output.slice(0, keys.length);
  const [{ column: time }, ...thenBy] = sortKeys(orderings, output.slice(keys.length));

  const variables = node.terms.map(({ variable }) => variable.text);
  const lookups = new PatternLookups(variables, input.scope, time, environment);
  const rules = bindRules(node, lookups, environment);
  const measures = node.measures.map(({ name, expression }) => {
    const expr = lookups.bindMeasure(expression);
    return { output: binding.newColumn(name.text, expr.type), expr };
  });
  const columns: ColumnRef[] = [
    ...keyColumns.map((key, index) => ({ ...key, name: keyNames[index].text })),
    ...measures.map(({ output }) => output),
  ];
  if (columns.length === 0) throw new SqlError("MATCH_RECOGNIZE needs MEASURES or PARTITION BY.", node.position);
  const partitionBy = [...new Map(keyColumns.map((key) => [key.id, key])).values()];
  const pattern = { ...rules, lookups: lookups.all() };
  return {
    plan: { kind: "match-recognize", input: plan, partitionBy, time, thenBy, pattern, measures },
    scope: Scope.of(columns),
  };
}

function keyName(key: Expression): Name {
  if (key.kind === "reference") return key.path[key.path.length - 1];
  throw new SqlError("The PARTITION BY of MATCH_RECOGNIZE takes only columns.", key.position);
}

function bindRules(node: MatchTable, lookups: PatternLookups, environment: Environment): Omit<RowPattern, "lookups"> {
  const names = node.terms.map(({ variable }) => variable);
  checkDistinct(names, "pattern variable");
  if (node.terms.every(({ min }) => min === 0)) {
    throw new SqlError("A PATTERN that can match no rows at all is not supported.", names[0].position);
  }
  const variables = names.map(({ text }) => text);
  const index = new NameIndex(variables, (variable) => variable);
  const resolve = (name: Name): string => {
    const found = index.find(name, "pattern variable");
    if (found !== undefined) return found;
    throw new SqlError(`'${name.text}' is not in the PATTERN.${didYouMean(name.text, variables)}`, name.position);
  };
  const defined = node.definitions.map(({ name }) => ({ ...name, text: resolve(name) }));
  checkDistinct(defined, "pattern variable");
  const conditions = new Map(
    defined.map(({ text }, at) => [text, lookups.bindCondition(node.definitions[at].expression)]),
  );
  const terms = node.terms.map(({ variable: { text }, min, max, reluctant }): PatternTerm => {
    // As in Flink, a plain `?` does not insist on its row.
    const greedy = !reluctant && !(min === 0 && max === 1);
    return { variable: text, min, max, greedy, condition: conditions.get(text) ?? TRUE };
  });
  const { afterMatch: skip, within } = node;
  return {
    terms,
    withinMs: within && bindLength(within, "MATCH_RECOGNIZE", "WITHIN", environment),
    afterMatch: "variable" in skip ? { kind: skip.kind, variable: resolve(skip.variable) } : skip,
  };
}
