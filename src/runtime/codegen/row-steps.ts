import { fillerOf, NEVER, operand } from "../../expr/code/operand.js";
import type { ExpandOperator, FilterOperator, ProjectOperator } from "../../planner/operators.js";
import type { Step } from "./pipeline.js";
import { sievesFor } from "./sieves/condition-sieves.js";

export function filterStep({ condition }: FilterOperator): Step {
  return { fanOut: 1, sieves: sievesFor(condition), write: (row) => row.compiler.require(condition, row.skip) };
}

export function projectStep({ assignments }: ProjectOperator): Step {
  return { fanOut: 1, write: (row) => assignments.forEach((assignment) => row.assign(assignment)) };
}

export function expandStep({ columns, variants }: ExpandOperator): Step {
  return {
    fanOut: variants.length,
    write(row) {
      const { writer, compiler } = row;
      const variant = writer.name("variant");
      row.loop(`for (let ${variant} = 0; ${variant} < ${variants.length}; ${variant}++)`);
      const added = columns.map(({ type }) =>
        operand(type, writer.variable(NEVER, "isNull"), writer.variable(fillerOf(type))),
      );
      variants.forEach((exprs, index) =>
        writer.block(`if (${variant} === ${index})`, () =>
          exprs.forEach((expr, column) => {
            const { isNull, value } = compiler.compile(expr);
            writer.line(`if (${isNull}) ${added[column].isNull} = true; else ${added[column].value} = ${value};`);
          }),
        ),
      );
      columns.forEach((column, index) => row.addComputed(column, added[index]));
    },
  };
}
