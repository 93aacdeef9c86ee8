import type { Expression, GroupBy, GroupingElement } from "../ast.js";
import { checkLimit } from "../limits.js";

/** The keys that one grouping groups by, as ascending indexes. */
export type GroupingSet = readonly number[];

/** Spells out ROLLUP, CUBE and GROUPING SETS. `indexesOf` numbers the keys that an expression stands for. */
export function expandGroupingSets(groupBy: GroupBy, indexesOf: (key: Expression) => readonly number[]): GroupingSet[] {
  const check = (count: number): void => checkLimit("groupingSets", count, groupBy.position);

  const product = (factors: readonly (readonly GroupingSet[])[]): GroupingSet[] => {
    check(factors.reduce((count, factor) => count * factor.length, 1));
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
      let count = 0;
      return element.elements.flatMap((inner) => {
        const sets = expand(inner);
        check((count += sets.length));
        return sets;
      });
    }
    const units = element.units.map((unit) => unit.flatMap(indexesOf));
    if (element.kind === "cube") return product(units.map((unit) => [unit, []]));
    check(units.length + 1);
    return [...units.map((_, dropped) => units.slice(0, units.length - dropped).flat()), []];
  };

  const sets = product(groupBy.elements.map(expand)).map((set) => [...new Set(set)].sort((a, b) => a - b));
  return groupBy.distinct ? [...new Map(sets.map((set) => [set.join(), set])).values()] : sets;
}
