import type { Case } from "./cases.js";
import type { Checker, Verdict } from "./checker.js";
import type { Table } from "./generate/tables.js";
import { literal, type Term, toWeir } from "./generate/term.js";
import { plainValue } from "./generate/values.js";
import { VARIANTS } from "./variants.js";

type Candidate = () => Case;

/** The smallest case with the same kind of fault that is found in so many tries. */
export async function shrink(
  start: Case,
  verdict: Verdict,
  checker: Checker,
  maxTries: number,
): Promise<[Case, Verdict]> {
  let [best, tries] = [[start, verdict] as [Case, Verdict], 0];
  const kindOf = ({ fault, judge }: Verdict) =>
    `${judge} ${fault?.startsWith("Wrong") ? fault.split(":")[0] : fault?.slice(0, 30)}`;
  const pass = async (candidatesOf: (given: Case) => Candidate[]): Promise<void> => {
    for (let at = 0, candidates = candidatesOf(best[0]); at < candidates.length && tries++ < maxTries;) {
      const candidate = candidates[at]();
      const found = await checker.check(candidate);
      if (kindOf(found) !== kindOf(verdict)) at++;
      else candidates = candidatesOf((best = [candidate, found])[0]);
    }
  };
  for (const candidatesOf of [plainerVariants, smallerQueries, smallerTables, smallerQueries]) await pass(candidatesOf);
  return best;
}

function plainerVariants(given: Case): Candidate[] {
  return given.variant === VARIANTS[0] ? [] : [() => ({ ...given, variant: VARIANTS[0] })];
}

function smallerQueries(given: Case): Candidate[] {
  const { term } = given.query;
  return [...replacementsIn(term)].map(([old, simpler]) => () => ({
    ...given,
    query: { ...given.query, term: replaced(term, old, simpler) },
  }));
}

function* replacementsIn(term: Term): Generator<[Term, Term]> {
  const { type, parts, simpler, isFixed } = term;
  const given = simpler?.map((each) => (typeof each === "number" ? parts[each] : each));
  const alike = isFixed ? [] : parts.filter((part) => part.type !== undefined && part.type.name === type?.name);
  const constants =
    type !== undefined && term.operation !== "literal" && parts.length > 0 ? [literal(type, plainValue(type, 0))] : [];
  for (const each of given ?? [...constants, ...alike]) yield [term, each];
  if (!isFixed) for (const part of parts) yield* replacementsIn(part);
}

/** Everywhere, since a key of GROUP BY must stay the same as its uses. */
function replaced(root: Term, old: Term, simpler: Term): Term {
  const known = new Map([[old, simpler]]);
  const visit = (term: Term): Term => {
    if (!known.has(term)) known.set(term, term.isFixed ? term : { ...term, parts: term.parts.map(visit) });
    return known.get(term)!;
  };
  return visit(root);
}

export const tablesRead = ({ tables, query }: Case) =>
  tables.filter(({ name }) => new RegExp(`\\b${name}\\b`).test(toWeir(query.term)));

function smallerTables(given: Case): Candidate[] {
  const withTable = (table: Table) => () => ({
    ...given,
    tables: given.tables.map((each) => (each.name === table.name ? table : each)),
  });
  return tablesRead(given).flatMap((table) => smallerVersions(table).map(withTable));
}

function smallerVersions(table: Table): Table[] {
  if (table.inserts === undefined)
    return table.size < 2 ? [] : [table.size >> 3, table.size >> 1].map((size) => ({ ...table, size }));
  const rows = table.inserts.flat();
  const keeping = (keeps: (at: number) => boolean): Table => {
    const inserts = table
      .inserts!.map((part) => part.filter((row) => keeps(rows.indexOf(row))))
      .filter(({ length }) => length > 0);
    return { ...table, inserts, size: inserts.flat().length };
  };
  const halves = rows.length < 4 ? [] : [keeping((at) => at < rows.length / 2), keeping((at) => at >= rows.length / 2)];
  return [...halves, ...rows.map((_, dropped) => keeping((at) => at !== dropped))];
}
