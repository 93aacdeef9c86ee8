import { fillerOf, isTrue, NEVER, operand } from "../../expr/code/operand.js";
import type { Expr } from "../../expr/expr.js";
import { isSafe } from "../../expr/safety.js";
import { columnsIn, operandsOf, somePart } from "../../expr/walk.js";
import type { ExpandOperator, FilterOperator, ProjectOperator } from "../../planner/operators.js";
import type { Step } from "./pipeline.js";
import type { Sieve } from "./sieve.js";

const CHEAP_TESTS = new Set(["=", "<>", "<", "<=", ">", ">=", "IN", "LIKE", "IS NULL", "NOT", "OR", "AND"]);
const MAX_SIEVES = 8;

export function filterStep({ condition }: FilterOperator): Step {
  return { fanOut: 1, sieves: sievesFor(condition), write: (row) => row.compiler.require(condition, row.skip) };
}

/** One sieve for all the cheap tests of the same columns, such as the two ends of a range. */
function sievesFor(condition: Expr): Sieve[] {
  const isCostly = (part: Expr): boolean => part.kind === "call" && !CHEAP_TESTS.has(part.name);
  const testsByColumns = new Map<string, Expr[]>();
  for (const test of operandsOf("AND", condition)) {
    if (somePart(test, isCostly) || !isSafe(test)) continue;
    const ids = columnsIn([test]).map((column) => column.id);
    testsByColumns.set(ids.join(), [...(testsByColumns.get(ids.join()) ?? []), test].slice(0, MAX_SIEVES));
  }
  return [...testsByColumns.values()].slice(0, MAX_SIEVES).map((tests) => ({
    columns: columnsIn(tests),
    write: ({ compiler }) => `(${tests.map((test) => isTrue(compiler.compile(test))).join(" & ")} & 1)`,
  }));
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
