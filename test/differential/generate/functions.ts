import type { Choice } from "./dice.js";
import type { Expressions } from "./expressions.js";
import type { Scope } from "./scope.js";
import { call, cast, type Expr, infix, literal, quoted, sql, type Term, timestampAdd, typed } from "./term.js";
import { BIGINT, BOOLEAN, DATE, DOUBLE, FINE_TIMESTAMP, FLOAT, INT, STRING, TIMESTAMP, type Type } from "./types.js";

const DATE_PARTS = ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DOY", "ISODOW"];
const TIME_PARTS = ["HOUR", "MINUTE", "SECOND"];

/** The calls and casts whose result has this type. */
export function functionsGiving(type: Type, expressions: Expressions, scope: Scope, size: number): Choice<Expr>[] {
  const { dice, usesOwnFunctions } = expressions;
  const of = (wanted: Type) => expressions.of(wanted, scope, size);
  const [same, text, exact] = [() => of(type), () => of(STRING), () => expressions.exact(scope, size)];
  const small = (least: number, most: number): Expr => ({
    ...literal(INT, String(dice.between(least, most))),
    simpler: [],
  });
  const oneOf = (...names: string[]) => dice.pick(names);
  /** Calls are worth more where they can read a column. */
  const given = (wanted: Type, weight = 1) => weight * (scope.own.some((column) => column.type === wanted) ? 1 : 0.1);
  const timestamp = () => of(dice.pick([TIMESTAMP, FINE_TIMESTAMP]));
  const moved = (...units: string[]) => timestampAdd(dice.pick(units), small(-14, 40), same());
  const floored = (...units: string[]) => typed(type, sql`FLOOR(${same()} TO ${dice.pick(units)})`, "FLOOR TO");
  const own = (make: () => Term): Choice<Expr> => [usesOwnFunctions && 2, () => typed(type, cast(make(), type), "own")];

  switch (type.family) {
    case "boolean":
      return [[1, () => cast(of(INT), type)], own(() => call(type, oneOf("IS_DIGIT", "IS_ALPHA"), text()))];
    case "integer":
      return [
        [2, () => cast(exact(), type)],
        [1, () => call(type, "ABS", same())],
        [1, () => typed(type, sql`(- ${same()})`, "NEGATE")],
        [given(BOOLEAN), () => cast(of(BOOLEAN), type)],
        [given(DOUBLE), () => cast(of(DOUBLE), type)],
        [given(STRING), () => cast(text(), type, "TRY_CAST")],
        [type === INT && 0.5, () => call(type, "SIGN", same())],
        [type === INT && given(STRING, 2), () => call(type, "CHAR_LENGTH", text())],
        [type === INT && given(STRING, 2), () => typed(type, sql`POSITION(${text()} IN ${text()})`, "POSITION")],
        [type === INT && 0.5, () => typed(type, sql`ARRAY[${same()}, ${same()}, ${same()}][${dice.between(1, 4)}]`)],
        [type === INT && 0.5, () => call(type, "TIMESTAMPDIFF", oneOf("DAY", "HOUR"), timestamp(), timestamp())],
        [type === BIGINT && given(DATE, 3), () => typed(type, sql`EXTRACT(${dice.pick(DATE_PARTS)} FROM ${of(DATE)})`)],
        [
          type === BIGINT && 2,
          () => typed(type, sql`EXTRACT(${oneOf(...DATE_PARTS, ...TIME_PARTS)} FROM ${timestamp()})`),
        ],
        own(() => call(type, oneOf("HASH_CODE", "ASCII"), text())),
        own(() => sql`CARDINALITY(ARRAY_DISTINCT(ARRAY[${same()}, ${same()}, ${same()}]))`),
      ];
    case "decimal":
      return [
        [3, () => cast(exact(), type)],
        [1, () => call(type, "ABS", same())],
        [1, () => typed(type, sql`(- ${same()})`, "NEGATE")],
        [type.precision! < 38 && 1, () => cast(call(type, oneOf("FLOOR", "CEIL"), same()), type)],
        [type.precision! < 38 && 1, () => cast(call(type, "ROUND", same(), small(0, 3)), type)],
        own(() => sql`TRY_CAST(${of(DOUBLE)} AS ${type.name})`),
      ];
    case "floating":
      return [
        [5, () => infix(type, same(), oneOf("+", "-", "*"), same())],
        [1, () => infix(type, same(), "/", { ...call(type, "NULLIF", same(), literal(type, "0")), simpler: [] })],
        [1, () => call(type, oneOf("ABS", "FLOOR", "CEIL"), same())],
        [1, () => typed(type, sql`(- ${same()})`, "NEGATE")],
        [type === DOUBLE && 3, () => cast(exact(), type)],
        [type === DOUBLE && given(FLOAT), () => cast(of(FLOAT), type)],
        [type === DOUBLE && 1, () => call(type, "SQRT", call(type, "ABS", same()))],
        own(() => call(type, oneOf("LN", "EXP", "SIN", "ATAN", "SIGN"), same())),
      ];
    case "text":
      return [
        [2, () => infix(type, text(), "||", text())],
        [1, () => call(type, "CONCAT", text(), text(), text())],
        [1, () => call(type, "CONCAT_WS", quoted("-"), text(), text())],
        [2, () => call(type, oneOf("UPPER", "LOWER", "TRIM", "LTRIM", "RTRIM"), text())],
        [3, () => call(type, "SUBSTRING", text(), small(1, 4), ...(dice.chance(0.7) ? [small(0, 9)] : []))],
        [1, () => call(type, oneOf("LEFT", "RIGHT", "REPEAT"), text(), small(0, 3))],
        [1, () => call(type, "REPLACE", text(), quoted(oneOf("a", "ab", "😀", "1")), text())],
        [1, () => call(type, oneOf("LPAD", "RPAD"), text(), small(0, 6), quoted(oneOf("x", "é😀")))],
        [0.3, () => call(type, "MD5", text())],
        [2, () => cast(dice.chance(0.7) ? exact() : of(dice.pick([DATE, BOOLEAN, TIMESTAMP])), type)],
        own(() => call(type, oneOf("INITCAP", "REVERSE", "TO_BASE64", "URL_ENCODE", "JSON_QUOTE"), text())),
        own(() => call(type, "SUBSTRING", text(), of(INT), of(INT))),
        own(() => call(type, "REGEXP_REPLACE", text(), quoted("[ab]+"), text())),
        own(() => sql`ROW(${exact()}, ${text()})`),
      ];
    case "date":
      return [
        [2, () => moved("DAY", "MONTH", "YEAR")],
        [1, () => floored("MONTH", "YEAR")],
        [1, () => cast(timestamp(), type)],
      ];
    case "timestamp":
      return [
        [2, () => moved("SECOND", "HOUR", "DAY", "MONTH")],
        [1, () => floored("MINUTE", "HOUR", "DAY", "MONTH")],
        [given(DATE), () => cast(of(DATE), type)],
        [1, () => cast(timestamp(), type)],
      ];
  }
}
