import { SqlError } from "../../common/errors.js";
import { INT, itemTypeOf, storageOf, typeName } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import type { TableFunction, UnnestTable } from "../ast.js";
import type { CatalogFunction } from "../catalog/entry.js";
import { type Clause, newClause, withSteps } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindExpression } from "./expression.js";
import { oneRow } from "./plans.js";
import { fieldOf } from "./reference.js";
import { type Relation, Scope } from "./scope.js";
import { userCall } from "./user-call.js";

export function bindUnnest(node: UnnestTable, environment: Environment): Relation {
  const clause = newClause("UNNEST", environment, new Scope([]));
  const argument = bindExpression(node.collection, clause);
  if (storageOf(argument.type) !== "list") {
    throw new SqlError(
      `UNNEST needs an ARRAY, MAP or MULTISET, but this is ${typeName(argument.type)}.`,
      node.collection.position,
    );
  }
  const collection = argument.type.kind === "MULTISET" ? call("$ELEMENTS", [argument]) : argument;
  return unnested(collection, clause, node.ordinality);
}

/** A user's table function gives an array of its rows, which is unnested. */
export function bindUserTable(node: TableFunction, entry: CatalogFunction, environment: Environment): Relation {
  if (entry.definition.kind !== "table") throw new SqlError(`'${entry.name}' is not a table function.`, node.position);
  const clause = newClause(`the arguments of ${entry.name}`, environment, new Scope([]));
  const args = node.args.map((arg) => {
    if (arg.kind === "value" && arg.name === null) return bindExpression(arg.value, clause);
    throw new SqlError(`'${entry.name}' takes only values, by position.`, arg.position);
  });
  return unnested(userCall(entry, args, environment, node.position), clause, false);
}

/** Unnests over a single row. A join puts its left side in that row's place where it can. */
function unnested(collection: Expr, clause: Clause, isNumbered: boolean): Relation {
  const { binding } = clause.environment;
  const item = binding.newColumn("EXPR$0", itemTypeOf(collection.type));
  const ordinality = isNumbered ? binding.newColumn("ORDINALITY", INT) : null;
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
