// The rows and calls that the aggregating operators are tested on, and the batch engine's accumulators as their model.
import fc from "fast-check";
import { BIGINT, BOOLEAN, decimal, DOUBLE, INT, STRING, timestamp } from "../../src/data/types.js";
import { argumentOf } from "../../src/expr/build.js";
import { literal, valueOf } from "../../src/expr/literal.js";
import { aggregateFunction } from "../../src/functions/registry.js";
import { valueOfType } from "../data/arbitraries.js";
import { column, contextOf, spell } from "./tasks.js";

export const [ts, key, other, int, big, real, text, flag] = Object.entries({
  ...{ ts: timestamp(3), key: STRING, other: INT, int: INT, big: BIGINT, real: DOUBLE, text: STRING, flag: BOOLEAN },
}).map(([name, type]) => column(name, type));
export const columns = [ts, key, other, int, big, real, text, flag];

/** Its time is relative to the watermark. */
export const anyRow = fc.tuple(
  fc.integer({ min: -12, max: 25 }),
  fc.constantFrom("a", "a", "b", "c", null),
  fc.constantFrom(1, 2),
  fc.option(fc.integer({ min: -3, max: 3 })),
  valueOfType(BIGINT),
  fc.constantFrom(null, 0, 0.5, 0.5, -2.25, 7, 7, 1, 2, 3, NaN, Infinity, -Infinity),
  fc.constantFrom(null, "", "x", "é", "😀"),
  fc.option(fc.boolean()),
);

export const rowOf = (time, name = "a", value = 1) => [time, name, 1, value, value, value, "x", true];

export function aggregate(name, args, { distinct = false, filter = null } = {}) {
  const output = column(name, aggregateFunction(name).resolve(args.map(argumentOf)).result);
  return { name, args, distinct, filter, output };
}

const distinct = true;

export const count = aggregate("COUNT", []);

export const unorderedCalls = [
  count,
  aggregate("COUNT", [text, int], { filter: flag }),
  aggregate("COUNT", [text, int], { distinct }),
  aggregate("APPROX_COUNT_DISTINCT", [big]),
  aggregate("$SUM", [big]),
  aggregate("$SUM", [real]),
  aggregate("$SUM", [int], { distinct, filter: flag }),
  aggregate("SUM", [big]),
  aggregate("SUM0", [literal(decimal(2, 1), 15)], { filter: flag }),
  aggregate("AVG", [int]),
  ...[big, real, text].flatMap((arg) => [aggregate("MIN", [arg]), aggregate("MAX", [arg], { filter: flag })]),
  aggregate("VAR_SAMP", [big]),
  aggregate("STDDEV_POP", [real]),
  aggregate("ARRAY_AGG", [text], { distinct }),
  aggregate("COLLECT", [int]),
];

export const orderedCalls = [
  aggregate("FIRST_VALUE", [text]),
  aggregate("LAST_VALUE", [big]),
  aggregate("LISTAGG", [text, literal(STRING, ";")], { filter: flag }),
];

const context = contextOf();

/** A row after its columns may have a kind. A retraction takes back the oldest arguments that are the same. */
export function resultOf(call, rows) {
  const read = (row, expr) => (expr.kind === "literal" ? valueOf(expr) : row[columns.indexOf(expr)]);
  let list = [];
  for (const row of rows.filter((row) => call.filter === null || read(row, call.filter))) {
    const args = call.args.map((arg) => read(row, arg));
    if (row[columns.length] % 2 === 1) list.splice(list.map(spell).indexOf(spell(args)), 1);
    else list.push(args);
  }
  if (call.distinct) list = [...new Map(list.map((args) => [spell(args), args])).values()];
  const typed = { args: call.args.map(argumentOf), result: call.output.type };
  const accumulator = aggregateFunction(call.name).implement(typed, context)();
  for (const args of list) accumulator.add(...args);
  return accumulator.result();
}

/** Gives rows a kind, turning some into retractions of earlier ones, which are kept in `live`. */
export function withRetractions(rows, live) {
  return rows.map((row) => {
    const dice = Math.abs(row[0]);
    if (live.length > 0 && dice % 5 < 2) return [...live.splice(dice % live.length, 1)[0], dice % 2 ? 1 : 3];
    live.push(row);
    return [...row, dice % 2 ? 0 : 2];
  });
}

export function groupsOf(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) groups.set(spell(keyOf(row)), [...(groups.get(spell(keyOf(row))) ?? []), row]);
  return [...groups.values()].filter((group) => resultOf(count, group) > 0);
}
