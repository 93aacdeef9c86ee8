import { DataError } from "../../common/errors.js";
import { BOOLEAN, MAX_LENGTH, type SqlType, STRING, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { commonType } from "../coercion.js";
import { prepared, scalar } from "../define.js";
import type { Implementation, ScalarFunction, Signature, TypedCall } from "../definition.js";
import { anything, condition, keyword, optional, repeated } from "../parameters.js";
import { allAlike, likeFirst } from "../typing.js";

const acceptsNulls = true;

/** One `decisive` operand settles the result, even beside a NULL. */
function connective(name: string, decisive: boolean): ScalarFunction {
  return scalar(
    name,
    [condition, repeated(condition)],
    BOOLEAN,
    (...operands: Value[]) => (operands.includes(decisive) ? decisive : operands.includes(null) ? null : !decisive),
    { acceptsNulls, usage: `boolean ${name} boolean` },
  );
}

function typeBranches(types: readonly SqlType[]): Signature | undefined {
  const isCondition = (index: number): boolean => index % 2 === 0 && index < types.length - 1;
  const result = commonType(types.filter((_, index) => !isCondition(index)));
  if (!result || types.length % 2 === 0) return undefined;
  if (types.some(({ kind }, index) => isCondition(index) && kind !== "BOOLEAN" && kind !== "NULL")) return undefined;
  return { parameters: types.map((_, index) => (isCondition(index) ? BOOLEAN : result)), result };
}

function chooseBranch(...values: Value[]): Value {
  for (let index = 0; index < values.length - 1; index += 2) if (values[index] === true) return values[index + 1];
  return values[values.length - 1];
}

function firstPresent(...values: Value[]): Value {
  return values.find((value) => value !== null) ?? null;
}

function requirePresent(value: Value, column: string): Value {
  if (value === null) throw new DataError(`Column '${column}' is NOT NULL, but a NULL was written to it.`);
  return value;
}

/** Types do not record whether they allow NULL, so only a constant is known not to. */
function describeType({ args: [{ type, constant }] }: TypedCall): Implementation {
  const name = typeName(type) + (constant === undefined || constant === null ? "" : " NOT NULL");
  const spelledOut = name.replace(/`(?:[^`]|``)*`|STRING|BYTES/g, (word) =>
    word.startsWith("`") ? word : `${word === "STRING" ? "VARCHAR" : "VARBINARY"}(${MAX_LENGTH})`,
  );
  return (_value: Value, serializable?: boolean) => (serializable ? spelledOut : name);
}

export const logic: readonly ScalarFunction[] = [
  connective("AND", false),
  connective("OR", true),
  scalar("NOT", [condition], BOOLEAN, (value: boolean) => !value, { usage: "NOT boolean" }),
  scalar("IS NULL", [anything], BOOLEAN, (value: Value) => value === null, { acceptsNulls }),
  scalar("IS TRUE", [condition], BOOLEAN, (value: Value) => value === true, { acceptsNulls, usage: "a boolean" }),
  scalar("IS FALSE", [condition], BOOLEAN, (value: Value) => value === false, { acceptsNulls, usage: "a boolean" }),
  scalar("CASE", [repeated(anything)], typeBranches, chooseBranch, {
    acceptsNulls,
    usage: "boolean conditions and results of a common type",
  }),
  scalar("IF", [condition, anything, anything], typeBranches, chooseBranch, {
    acceptsNulls,
    usage: "IF(boolean, value, value) with values of a common type",
  }),
  scalar("COALESCE", [anything, repeated(anything)], allAlike, firstPresent, {
    acceptsNulls,
    usage: "one or more values of a common type",
  }),
  scalar("IFNULL", [anything, anything], allAlike, firstPresent, {
    acceptsNulls,
    usage: "two values of a common type",
  }),
  scalar("TYPEOF", [anything, optional(condition)], STRING, prepared(describeType), { acceptsNulls }),
  scalar("$NOT_NULL", [anything, keyword], likeFirst, requirePresent, { acceptsNulls }),
];
