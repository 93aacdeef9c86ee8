import { SqlError } from "../common/errors.js";
import { BIGINT, DOUBLE, isNumeric, type SqlType } from "../data/types.js";
import { commonType } from "./coercion.js";
import { overWindow } from "./define.js";
import type { Argument, Signature, WindowFunction, WindowPartition } from "./definition.js";
import { anything, constant, integer, optional } from "./parameters.js";
import { conversion } from "./scalar/conversions.js";

function denseRank(partition: WindowPartition): (row: number) => number {
  let rank = 0;
  return (row) => (partition.peersStart(row) === row ? ++rank : rank);
}

function percentRank(partition: WindowPartition): (row: number) => number {
  return (row) => (partition.length === 1 ? 0 : partition.peersStart(row) / (partition.length - 1));
}

function typeTile(_types: readonly SqlType[], [buckets]: readonly Argument[]): SqlType {
  if (Number(buckets.constant) < 1) throw new SqlError("NTILE needs at least one bucket.");
  return BIGINT;
}

/** The first buckets each take one of the rows that are left over. */
function tile(partition: WindowPartition): (row: number) => number {
  const buckets = Number(partition.argument(0, 0));
  const [size, leftOver] = [Math.floor(partition.length / buckets), partition.length % buckets];
  return (row) => 1 + Math.floor(row < leftOver * (size + 1) ? row / (size + 1) : (row - leftOver) / size);
}

/** The result has the value's type, unless the default might not survive the cast to it. */
function typeNeighbour(types: readonly SqlType[], args: readonly Argument[]): Signature | undefined {
  const common = commonType(types.filter((_, index) => index !== 1));
  if (!common) return undefined;
  const result = args.length > 2 && fitsExactly(args[2], types[0]) ? types[0] : common;
  return { parameters: types.map((type, index) => (index === 1 ? type : result)), result };
}

function fitsExactly({ type, constant }: Argument, target: SqlType): boolean {
  if (!isNumeric(type) || !isNumeric(target) || constant === undefined || constant === null) return false;
  const converted = conversion(type, target, "UTC")!(constant as never);
  return converted !== null && conversion(target, type, "UTC")!(converted as never) === constant;
}

function neighbour(name: string, direction: 1 | -1): WindowFunction {
  const takes = [anything, optional(integer), optional(anything)];
  return overWindow(name, takes, typeNeighbour, ({ args }) => (partition) => (row) => {
    const offset = args.length > 1 ? partition.argument(1, row) : 1;
    if (offset === null) return null;
    const other = row + direction * Number(offset);
    if (other >= 0 && other < partition.length) return partition.argument(0, other);
    return args.length > 2 ? partition.argument(2, row) : null;
  });
}

export const windowFunctions: readonly WindowFunction[] = [
  overWindow("ROW_NUMBER", [], BIGINT, () => () => (row) => row + 1),
  overWindow("RANK", [], BIGINT, () => (partition) => (row) => partition.peersStart(row) + 1),
  overWindow("DENSE_RANK", [], BIGINT, () => denseRank),
  overWindow("PERCENT_RANK", [], DOUBLE, () => percentRank),
  overWindow("CUME_DIST", [], DOUBLE, () => (partition) => (row) => partition.peersEnd(row) / partition.length),
  overWindow("NTILE", [constant(integer)], typeTile, () => tile),
  neighbour("LAG", -1),
  neighbour("LEAD", 1),
];
