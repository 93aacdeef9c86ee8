import type { Aliased, TableExpression } from "../ast.js";
import type { Environment } from "./environment.js";
import { bindJoins } from "./join.js";
import { bindMatch } from "./match-recognize.js";
import { bindQuery, renamed } from "./query.js";
import { type Relation, Scope } from "./scope.js";
import { bindFileTable, bindNamedTable } from "./table.js";
import { bindTableFunction } from "./table-function.js";
import { bindUnnest, bindUserTable } from "./unnest.js";
import { findUserFunction } from "./user-call.js";

export function bindFrom(node: TableExpression, environment: Environment): Relation {
  switch (node.kind) {
    case "table":
      return bindNamedTable(node, environment);
    case "file":
      return bindFileTable(node, environment);
    case "derived": {
      const { plan, output } = bindQuery(node.query, environment);
      return { plan, scope: Scope.of(output) };
    }
    case "unnest":
      return bindUnnest(node, environment);
    case "table-function": {
      const user = findUserFunction(node.name, environment);
      return user === undefined ? bindTableFunction(node, environment) : bindUserTable(node, user, environment);
    }
    case "match":
      return bindMatch(node, environment);
    case "aliased":
      return bindAliased(node, environment);
    case "joined":
      return bindJoins(node, environment);
  }
}

function bindAliased({ table: node, alias, columns }: Aliased, environment: Environment): Relation {
  const { plan, scope } = bindFrom(node, environment);
  const visible = scope.visible();
  // In `UNNEST(tags) AS tag`, the alias names the only column too.
  const isLoneItem = node.kind === "unnest" && visible.length === 1 && visible[0].expr.kind === "column";
  const table = [alias.text];
  const named = renamed(visible, columns ?? (isLoneItem ? [alias] : null), alias);
  return { plan, scope: new Scope(named.map((column) => ({ ...column, table }))) };
}
