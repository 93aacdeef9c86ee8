import type { Verdict } from "./checker.js";

/** What became of one seed's queries. It is one line of a campaign's log. */
export interface SeedResult {
  readonly seed: number;
  readonly commit: string;
  readonly variant: string;
  readonly hasLargeTables: boolean;
  readonly cpuMs: number;
  /** The positions of the queries with a fault. */
  readonly mismatches: readonly number[];
  readonly counts: Readonly<Record<string, number>>;
}

export function countsOf(verdicts: readonly Verdict[]): Record<string, number> {
  const labels = verdicts.flatMap(({ judge, remark, hasRows }) => [
    "queries",
    judge === "duckdb" ? "judged by DuckDB" : "judged by Weir",
    ...(hasRows ? ["with rows"] : []),
    ...(remark === undefined
      ? []
      : [
          remark
            .replaceAll(/["'(\d].*/g, "")
            .slice(0, 90)
            .trim(),
        ]),
  ]);
  return sum(labels.map((label) => [label, 1]));
}

/** Only the latest result of each seed counts. */
export function tallyOf(log: readonly SeedResult[]) {
  const results = [...new Map(log.map((result) => [result.seed, result])).values()];
  const queriesBy = (label: (result: SeedResult) => string) =>
    sum(results.map((each) => [label(each), each.counts.queries]));
  const counts = sum(results.flatMap((each) => Object.entries(each.counts)));
  return {
    seeds: results.length,
    mismatches: results.flatMap(({ seed, mismatches }) => mismatches.map((index) => `${seed}-${index}`)),
    // One that depends on timing may pass when it is run again, without having been fixed.
    earlierMismatches: log
      .filter((result) => result.mismatches.length > 0 && !results.includes(result))
      .flatMap(({ seed, commit, mismatches }) => mismatches.map((index) => `${seed}-${index} at ${commit}`)),
    counts,
    cpuMsPerQuery: Math.round((10 * results.reduce((total, { cpuMs }) => total + cpuMs, 0)) / counts.queries) / 10,
    queriesByVariant: queriesBy(({ variant }) => variant),
    queriesByTables: queriesBy(({ hasLargeTables }) => (hasLargeTables ? "large" : "small")),
    queriesByCommit: queriesBy(({ commit }) => commit),
  };
}

function sum(entries: readonly (readonly [string, number])[]): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const [label, count] of entries) totals[label] = (totals[label] ?? 0) + count;
  return totals;
}
