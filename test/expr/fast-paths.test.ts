import fc from "fast-check";
import { expect, test } from "vitest";
import { BIGINT, BOOLEAN, decimal, DOUBLE, FLOAT, INT, SMALLINT, STRING, TINYINT } from "../../src/data/types.js";
import { argumentOf, call, cast } from "../../src/expr/build.js";
import { columnOperand } from "../../src/expr/code/column-operand.js";
import { ExprCompiler } from "../../src/expr/code/compiler.js";
import { FunctionWriter } from "../../src/expr/code/function-writer.js";
import { boxed } from "../../src/expr/code/operand.js";
import { literal, valueOf } from "../../src/expr/literal.js";
import { scalarFunction } from "../../src/functions/registry.js";
import { encode, text, valueOfType } from "../data/arbitraries.js";

const context = { timeZone: "UTC", startMs: 0, warn() {} };
const numberTypes = [
  TINYINT,
  SMALLINT,
  INT,
  BIGINT,
  decimal(5, 2),
  decimal(15, 2),
  decimal(18, 6),
  decimal(38, 0),
  decimal(38, 10),
];
const columns = [...numberTypes, DOUBLE, FLOAT, STRING, STRING, BOOLEAN].map((type, id) => ({
  kind: "column",
  id,
  name: "c",
  type,
}));
const ROWS = 4;

const leaf = (types) =>
  fc.oneof(
    fc.constantFrom(...columns.filter((column) => types.includes(column.type))),
    fc.constantFrom(...types).chain((type) => valueOfType(type).map((value) => literal(type, value))),
  );
const callOf = (names, ...args) =>
  fc.tuple(fc.constantFrom(...names), ...args).map(([name, ...rest]) => call(name, rest.flat()));
const shallow = { maxDepth: 3 };
const comparisons = ["=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"];
const position = fc.integer({ min: -1, max: 5 }).map((value) => literal(INT, value));
const modulus = fc.constantFrom(1, 2, 123, -7, 2 ** 31 - 1).map((value) => literal(INT, value));
const separator = fc.constantFrom("a", "b", "é", "ab").map((value) => literal(STRING, value));
const pattern = fc
  .array(fc.oneof(text, fc.constant("%")), { maxLength: 5 })
  .map((parts) => literal(STRING, parts.join("")));
const candidates = (types) => fc.array(leaf(types), { minLength: 1, maxLength: 14, size: "max" });

const { any } = fc.letrec((tie) => ({
  any: fc.oneof(tie("number"), tie("condition"), tie("string")),
  number: fc.oneof(
    shallow,
    leaf(numberTypes),
    leaf([...numberTypes, DOUBLE, FLOAT]),
    callOf(["+", "-", "*"], tie("number"), tie("number")),
    callOf(["%"], leaf([TINYINT, INT, BIGINT]), modulus),
    callOf(["CHAR_LENGTH"], tie("string")),
    callOf(["/"], tie("number"), leaf([DOUBLE])),
    fc.tuple(leaf(numberTypes), fc.constantFrom(...numberTypes, DOUBLE)).map(([value, type]) => cast(value, type)),
    callOf(["COALESCE"], leaf([INT, BIGINT]), leaf([INT, decimal(5, 2)])),
    callOf(["CASE"], tie("condition"), leaf([INT, BIGINT]), leaf([TINYINT])),
  ),
  string: fc.oneof(
    shallow,
    leaf([STRING]),
    callOf(["SPLIT_INDEX"], tie("string"), separator, position),
    callOf(["SUBSTRING"], tie("string"), fc.array(position, { minLength: 1, maxLength: 2 })),
  ),
  condition: fc.oneof(
    shallow,
    leaf([BOOLEAN]),
    callOf(comparisons, tie("number"), tie("number")),
    callOf(comparisons, tie("string"), tie("string")),
    callOf(["LIKE"], tie("string"), pattern),
    callOf(["IN"], tie("string"), candidates([STRING])),
    callOf(["IN"], leaf(numberTypes), candidates(numberTypes)),
    callOf(["AND", "OR", "="], tie("condition"), tie("condition")),
    callOf(["NOT", "IS TRUE", "IS FALSE", "IS NULL"], tie("condition")),
  ),
}));

/** The meaning of an expression, from nothing but the functions' plain implementations. */
function plainValue(expr, row) {
  if (expr.kind !== "call") return expr.kind === "column" ? row[expr.id] : valueOf(expr);
  const definition = scalarFunction(expr.name);
  const values = expr.args.map((arg) => plainValue(arg, row));
  if (!definition.acceptsNulls && values.includes(null)) return null;
  return definition.implement({ args: expr.args.map(argumentOf), result: expr.type }, context)(...values);
}

function compiled(expr, encoded) {
  const writer = new FunctionWriter();
  const compiler = new ExprCompiler(writer, context);
  for (const { id, type } of columns)
    compiler.define(id, () => columnOperand(writer, `columns[${id}]`, encoded[id], type, "row"));
  writer.line(`return ${boxed(compiler.compile(expr))};`);
  return writer.compile("evaluate", ["columns", "row"]);
}

test("generated code agrees with the plain implementations, whatever the encodings", () => {
  const rows = fc.array(fc.tuple(...columns.map(({ type }) => valueOfType(type))), { minLength: 1, maxLength: ROWS });
  const property = fc.property(any, rows, fc.nat(2), (expr, table, form) => {
    const encoded = columns.map(({ id, type }) =>
      encode(
        type,
        table.map((row) => row[id]),
        form,
      ),
    );
    const evaluate = compiled(expr, encoded);
    expect(table.map((_, row) => evaluate(encoded, row))).toEqual(table.map((row) => plainValue(expr, row)));
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.WEIR_PROPERTY_RUNS ?? 4000) });
});

test("a literal never becomes source text", () => {
  const hostile = "\"'`${process.exit(1)}*/\n\\";
  const encoded = columns.map(({ type }) => encode(type, [type === STRING ? hostile : null], 0));
  const subject = columns.find(({ type }) => type === STRING);
  expect(compiled(call("=", [subject, literal(STRING, hostile)]), encoded)(encoded, 0)).toBe(true);
});
