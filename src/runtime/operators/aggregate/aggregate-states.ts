import type { Column } from "../../../data/batch.js";
import { NumberBuilder } from "../../../data/builders.js";
import { absolute, add, type Exact, exact, MAX_SAFE, multiply } from "../../../data/exact.js";
import { isFloating, type SqlType, storageOf } from "../../../data/types.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { anyNull, isSafe, type Operand } from "../../../expr/code/operand.js";
import type { AggregateCall } from "../../../expr/expr.js";
import { OVERFLOWED_SUM } from "../../../functions/aggregate/sums.js";
import type { FunctionContext } from "../../../functions/definition.js";
import { Accumulators } from "./accumulators.js";
import type { GroupTable } from "./group-table.js";

/** The running value of one aggregate for every group of a table. */
export interface AggregateState {
  writeUpdate(writer: FunctionWriter, group: string, args: readonly Operand[]): void;
  /** Gives the results of all groups. The table is cleared afterwards. */
  take(): Column;
}

export function aggregateState(call: AggregateCall, table: GroupTable, context: FunctionContext): AggregateState {
  const { type } = call.output;
  if (call.name === "COUNT") return count(table);
  if (call.name === "$SUM") return isFloating(type) ? floatingSum(table) : exactSum(table);
  const isNumber = storageOf(type) === "exact" || isFloating(type);
  if ((call.name === "MIN" || call.name === "MAX") && isNumber) return extreme(table, type, call.name);
  return new Accumulators(table, call, context);
}

function count(table: GroupTable): AggregateState {
  const cell = table.addCells(1);
  return {
    writeUpdate: (writer, group, args) =>
      writer.line(`if (!${anyNull(args)}) ${table.cellCode(writer, group, cell)} += 1;`),
    take: () => table.wholeNumbersAt(cell),
  };
}

function floatingSum(table: GroupTable): AggregateState {
  const cell = table.addCells(1);
  return {
    writeUpdate(writer, group, [{ isNull, value }]) {
      writer.line(`if (!${isNull}) ${table.cellCode(writer, group, cell)} += ${value} + 0;`);
    },
    take: () =>
      collect(table, true, (builder, group) => {
        const sum = table.cell(group, cell);
        if (Object.is(sum, -0)) builder.appendNull();
        else builder.appendNumber(sum);
      }),
  };
}

const CARRY = 2 ** 52;
/** More than any number of other terms can take away again. */
const BEYOND_RETURN = 2n ** 256n;

/** The sum is `low + high * CARRY + big`: one addition per row, and a carry when `low` would lose a digit. */
function exactSum(table: GroupTable): AggregateState {
  const low = table.addCells(2);
  const high = low + 1;
  const hasCarried = new Uint8Array(1);
  const big: (bigint | undefined)[] = [];
  const addBig = (group: number, value: bigint): void => {
    big[group] = (big[group] ?? 0n) + (value === OVERFLOWED_SUM ? BEYOND_RETURN : value);
  };
  return {
    writeUpdate(writer, group, [arg]) {
      const [lowCell, highCell] = [table.cellCode(writer, group, low), table.cellCode(writer, group, high)];
      writer.block(`if (!${arg.isNull})`, () => {
        const value = writer.constant(arg.value);
        if (!isSafe(arg)) {
          writer.line(
            `if (typeof ${value} === "bigint") { ${writer.bind(addBig)}(${group}, ${value}); ${lowCell} += 0; }`,
          );
          writer.open("else");
        }
        const before = writer.constant(lowCell, "before");
        const sum = writer.variable(`${before} + (${value} + 0)`, "sum");
        writer.block(`if (Math.abs(${sum}) > ${MAX_SAFE})`, () => {
          const [a, b] = [before, value].map((term) => writer.constant(`Math.trunc(${term} / ${CARRY})`, "carry"));
          writer.line(`${writer.bind(hasCarried, "hasCarried")}[0] = 1; ${highCell} += ${a} + ${b};`);
          writer.line(`${sum} = (${before} - ${a} * ${CARRY}) + (${value} - ${b} * ${CARRY});`);
        });
        writer.line(`${lowCell} = ${sum};`);
      });
    },
    take() {
      const plain = hasCarried[0] === 0 && big.length === 0 ? table.wholeNumbersAt(low) : undefined;
      if (plain !== undefined && !(plain.values.includes(0) && table.someCellIs(low, -0))) return plain;
      const column = collect(table, false, (builder, group) => {
        const sum = table.cell(group, low);
        if (Object.is(sum, -0)) return builder.appendNull();
        if (table.cell(group, high) === 0 && big[group] === undefined) return builder.appendNumber(sum);
        const total = add(add(sum, multiply(table.cell(group, high), CARRY)), exact(big[group] ?? 0n));
        builder.append(absolute(total) < OVERFLOWED_SUM ? total : OVERFLOWED_SUM);
      });
      hasCarried[0] = big.length = 0;
      return column;
    },
  };
}

/** A cell for the best value and one that is 1 once there is any. Values that are not safe integers compete aside. */
function extreme(table: GroupTable, type: SqlType, name: "MIN" | "MAX"): AggregateState {
  const best = table.addCells(2);
  const seen = best + 1;
  const big: (bigint | undefined)[] = [];
  const beats = (a: Exact, b: Exact): boolean => (name === "MIN" ? a < b : a > b);
  const offerBig = (group: number, value: bigint): void => {
    if (big[group] === undefined || beats(value, big[group])) big[group] = value;
  };
  return {
    writeUpdate(writer, group, [arg]) {
      const [bestCell, seenCell] = [table.cellCode(writer, group, best), table.cellCode(writer, group, seen)];
      writer.block(`if (!${arg.isNull})`, () => {
        const value = writer.constant(arg.value);
        const tests = [`${value} ${name === "MIN" ? "<" : ">"} ${bestCell}`, `${seenCell} === 0`];
        // NaN is the greatest value.
        if (isFloating(type)) tests.push(`Number.isNaN(${name === "MIN" ? bestCell : value})`);
        else if (!isSafe(arg))
          writer.line(`if (typeof ${value} === "bigint") ${writer.bind(offerBig)}(${group}, ${value}); else`);
        writer.line(`if (${tests.join(" || ")}) { ${bestCell} = ${value}; ${seenCell} = 1; }`);
      });
    },
    take() {
      const column = collect(table, isFloating(type), (builder, group) => {
        const [small, large] = [table.cell(group, best), big[group]];
        if (table.cell(group, seen) === 0) builder.append(large ?? null);
        else builder.appendExact(large !== undefined && beats(large, small) ? large : small);
      });
      big.length = 0;
      return column;
    },
  };
}

function collect(
  table: GroupTable,
  floating: boolean,
  append: (builder: NumberBuilder, group: number) => void,
): Column {
  const builder = new NumberBuilder(floating);
  for (let group = 0; group < table.count; group++) append(builder, group);
  return builder.finish();
}
