import { type Position, SqlError } from "../../common/errors.js";
import { type SqlType, typeName } from "../../data/types.js";
import { cast } from "../../expr/build.js";
import type { ColumnRef } from "../../expr/expr.js";
import { commonType } from "../../functions/coercion.js";
import type { Compound } from "../ast.js";
import type { SetOperation } from "../logical-plan.js";
import type { Binding, Environment } from "./environment.js";
import { project, type Result } from "./plans.js";
import { bindQuery } from "./query.js";

export function bindCompound({ operator, all, operands }: Compound, environment: Environment): Result {
  const inputs = operands.map((operand) => bindQuery(operand, environment));
  const rows = inputs.map(({ output }, index) => ({ values: output, position: operands[index].position }));
  const { binding } = environment;
  const types = commonColumnTypes(rows, operator.toUpperCase());
  const columns = types.map((type, index) => binding.newColumn(inputs[0].output[index].name, type));
  const converted = inputs.map((input) => convertedTo(columns, input, binding));
  const operation = { kind: "set-operation", operator, all, inputs: converted, columns } as const;
  if (operator !== "except" || converted.length === 2) return { plan: operation, output: columns };
  // Taking away several queries in turn is taking away their sum, which keeps the plan shallow.
  const [first, ...rest] = converted;
  const summed = columns.map(({ name, type }) => binding.newColumn(name, type));
  const sum: SetOperation = { kind: "set-operation", operator: "union", all: true, inputs: rest, columns: summed };
  return { plan: { ...operation, inputs: [first, { plan: sum, columns: summed }] }, output: columns };
}

export function convertedTo(
  columns: readonly ColumnRef[],
  { plan, output }: Result,
  binding: Binding,
): SetOperation["inputs"][number] {
  const items = output.map((column, index) => ({ name: column.name, expr: cast(column, columns[index].type) }));
  const converted = project(plan, items, binding);
  return { plan: converted.plan, columns: converted.output };
}

/** The type of each column of rows that are stacked by `what`. */
export function commonColumnTypes(
  rows: readonly { readonly values: readonly { readonly type: SqlType }[]; readonly position: Position }[],
  what: string,
): SqlType[] {
  let types = rows[0].values.map(({ type }) => type);
  for (const { values, position } of rows) {
    if (values.length !== types.length) {
      const counts = `${types.length} before and ${values.length} here`;
      throw new SqlError(
        `Every part of ${what} must have the same number of columns, but there are ${counts}.`,
        position,
      );
    }
    types = types.map((type, index) => {
      const common = commonType([type, values[index].type]);
      if (common !== undefined) return common;
      const pair = `${typeName(type)} and ${typeName(values[index].type)}`;
      throw new SqlError(`Column ${index + 1} of ${what} has types that do not go together: ${pair}.`, position);
    });
  }
  return types;
}
