import { cast } from "../../expr/build.js";
import { columnsIn } from "../../expr/walk.js";
import type { ValuesList } from "../ast.js";
import { newClause, withSteps } from "./clause.js";
import { isRowConstructor } from "./comparison.js";
import type { Environment } from "./environment.js";
import { bindExpression } from "./expression.js";
import { oneRow, project, type Result } from "./plans.js";
import { Scope } from "./scope.js";
import { commonColumnTypes, convertedTo } from "./set-operation.js";

export function bindValues(node: ValuesList, environment: Environment): Result {
  const { binding } = environment;
  const scope = new Scope([]);
  const rows = node.rows.map((row) => {
    const clause = newClause("VALUES", environment, scope);
    const values = (isRowConstructor(row) ? row.args : [row]).map((value) => bindExpression(value, clause));
    return { values, steps: clause.steps, position: row.position };
  });
  const columns = commonColumnTypes(rows, "VALUES").map((type, index) => binding.newColumn(`EXPR$${index}`, type));
  if (rows.every(({ values }) => columnsIn(values).length === 0)) {
    const converted = rows.map(({ values }) => values.map((value, index) => cast(value, columns[index].type)));
    return { plan: { kind: "values", columns, rows: converted }, output: columns };
  }

  // Rows that read a subquery or an enclosing query become a SELECT each.
  const selects = rows.map(({ values, steps }) =>
    project(
      withSteps(oneRow(), steps),
      values.map((expr, index) => ({ name: columns[index].name, expr })),
      binding,
    ),
  );
  if (selects.length === 1) return selects[0];
  const inputs = selects.map((select) => convertedTo(columns, select, binding));
  return { plan: { kind: "set-operation", operator: "union", all: true, inputs, columns }, output: columns };
}
