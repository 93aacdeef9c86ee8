import { SqlError } from "../../common/errors.js";
import { INT, itemTypeOf, storageOf, typeName } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { UnnestTable } from "../ast.js";
import { newClause, withSteps } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindExpression } from "./expression.js";
import { oneRow } from "./plans.js";
import { fieldOf } from "./reference.js";
import { type Relation, Scope } from "./scope.js";

/** Unnests over a single row. A join puts its left side in that row's place where it can. */
export function bindUnnest(node: UnnestTable, environment: Environment): Relation {
  const { binding } = environment;
  const clause = newClause("UNNEST", environment, new Scope([]));
  const argument = bindExpression(node.collection, clause);
  if (storageOf(argument.type) !== "list") {
    throw new SqlError(
      `UNNEST needs an ARRAY, MAP or MULTISET, but this is ${typeName(argument.type)}.`,
      node.collection.position,
    );
  }
  const collection = argument.type.kind === "MULTISET" ? call("$ELEMENTS", [argument]) : argument;
  const item = binding.newColumn("EXPR$0", itemTypeOf(collection.type));
  const ordinality = node.ordinality ? binding.newColumn("ORDINALITY", INT) : null;
  const spelled = (name: string): string => (collection.type.kind === "MAP" ? name.toUpperCase() : name);
  const columns =
    item.type.kind === "ROW"
      ? item.type.fields.map(({ name }) => ({ name: spelled(name), table: [], expr: fieldOf(item, name) }))
      : Scope.of([item]).columns;
  return {
    plan: { kind: "unnest", input: withSteps(oneRow(), clause.steps), collection, item, ordinality, outer: false },
    scope: new Scope([...columns, ...Scope.of(ordinality ? [ordinality] : []).columns]),
  };
}
