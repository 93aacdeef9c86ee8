import type { Expression, GroupBy, GroupingElement } from "../ast.js";
import { checkLimit } from "../limits.js";

/** The keys that one grouping groups by, as ascending indexes. */
export type GroupingSet = readonly number[];

const keysIn = (sets: readonly GroupingSet[]): number => sets.reduce((total, set) => total + set.length, 0);

/** Spells out ROLLUP, CUBE and GROUPING SETS. `indexesOf` numbers the keys that an expression stands for. */
export function expandGroupingSets(groupBy: GroupBy, indexesOf: (key: Expression) => readonly number[]): GroupingSet[] {
  const check = (sets: number, keys: number): void => {
    checkLimit("groupingSets", sets, groupBy.position);
    checkLimit("statementSize", keys, groupBy.position);
  };

  const product = (factors: readonly (readonly GroupingSet[])[]): GroupingSet[] => {
    const count = factors.reduce((sets, factor) => sets * factor.length, 1);
    check(count, count * factors.reduce((keys, factor) => keys + keysIn(factor) / factor.length, 0));
    const common = factors.filter((factor) => factor.length === 1).flat(2);
    return factors
      .filter((factor) => factor.length > 1)
      .reduce<GroupingSet[]>(
        (sets, factor) => sets.flatMap((set) => factor.map((more) => [...set, ...more])),
        [common],
      );
  };

  const expand = (element: GroupingElement): GroupingSet[] => {
    if (element.kind === "keys") return [element.keys.flatMap(indexesOf)];
    if (element.kind === "sets") {
      let [count, keys] = [0, 0];
      return element.elements.flatMap((inner) => {
        const sets = expand(inner);
        check((count += sets.length), (keys += keysIn(sets)));
        return sets;
      });
    }
    const units = element.units.map((unit) => unit.flatMap(indexesOf));
    if (element.kind === "cube") return product(units.map((unit) => [unit, []]));
    check(
      units.length + 1,
      units.reduce((keys, unit, index) => keys + unit.length * (units.length - index), 0),
    );
    return [...units.map((_, dropped) => units.slice(0, units.length - dropped).flat()), []];
  };

  const sets = product(groupBy.elements.map(expand)).map((set) => [...new Set(set)].sort((a, b) => a - b));
  return groupBy.distinct ? [...new Map(sets.map((set) => [set.join(), set])).values()] : sets;
}
