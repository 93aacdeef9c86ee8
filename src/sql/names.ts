import { SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";
import type { Name, Path } from "./ast.js";

/** Finds things by name: exactly if possible, and otherwise in any letter case. */
export class NameIndex<Item> {
  private readonly byLowerCase = new Map<string, { name: string; item: Item }[]>();

  constructor(items: Iterable<Item>, nameOf: (item: Item) => string) {
    for (const item of items) {
      const name = nameOf(item);
      const others = this.byLowerCase.get(name.toLowerCase());
      if (others === undefined) this.byLowerCase.set(name.toLowerCase(), [{ name, item }]);
      else others.push({ name, item });
    }
  }

  matches(name: string, exactly: boolean): Item[] {
    const entries = this.byLowerCase.get(name.toLowerCase()) ?? [];
    return entries.filter((entry) => !exactly || entry.name === name).map(({ item }) => item);
  }

  /** `what` is the kind of thing, for the error if several match. */
  find({ text, position }: Name, what: string): Item | undefined {
    const exact = this.matches(text, true);
    const found = exact.length > 0 ? exact : this.matches(text, false);
    if (found.length > 1) throw new SqlError(`The ${what} name '${text}' is ambiguous.`, position);
    return found[0];
  }
}

export function pathText(path: Path): string {
  return path.map(({ text }) => text).join(".");
}

export function checkDistinct(names: readonly Name[], what: string): void {
  const seen = new Set<string>();
  for (const { text, position } of names) {
    if (seen.has(text)) throw new SqlError(`The ${what} '${text}' is named twice.`, position);
    seen.add(text);
  }
}

/** Gives each name back as it is the first time, and then as `name0`, `name1` and so on, as Flink does. */
export function nameUniquifier(): (name: string) => string {
  const nextSuffix = new Map<string, number>();
  return (name) => {
    let [unique, suffix] = [name, nextSuffix.get(name) ?? 0];
    while (nextSuffix.has(unique)) unique = `${name}${suffix++}`;
    nextSuffix.set(unique, 0).set(name, suffix);
    return unique;
  };
}

/** Looks up names that must all be different. `what` completes "'x' is not …". */
export function findAll<Column extends { readonly name: string }>(
  names: readonly Name[],
  columns: readonly Column[],
  what: string,
): Column[] {
  const index = new NameIndex(columns, ({ name }) => name);
  const found = new Set<Column>();
  for (const name of names) {
    const column = index.find(name, "column");
    if (column === undefined) {
      throw new SqlError(
        `'${name.text}' is not ${what}.${didYouMean(
          name.text,
          columns.map((each) => each.name),
        )}`,
        name.position,
      );
    }
    if (found.has(column)) throw new SqlError(`The column '${name.text}' is named twice.`, name.position);
    found.add(column);
  }
  return [...found];
}
