import { type Answer, difference } from "./answers.js";
import type { Case } from "./cases.js";
import { isTranslatable } from "./dialect.js";
import { DuckDb } from "./duckdb.js";
import { toWeir } from "./generate/term.js";
import { UNOPTIMISED, type Variant, VARIANTS } from "./variants.js";
import { Weir } from "./weir.js";

export interface Verdict {
  /** What is wrong with Weir's answer. Any error is, because no query that is generated may fail. */
  readonly fault?: string;
  /** Who gave the answer that Weir's was held to. */
  readonly judge: "duckdb" | "weir";
  /** Why DuckDB's first answer did not count. */
  readonly remark?: string;
  readonly hasRows: boolean;
}

export class Checker {
  constructor(
    readonly weir = new Weir(),
    private readonly duckdb = new DuckDb(),
  ) {}

  async check(given: Case): Promise<Verdict> {
    const { tables, query, variant, seed } = given;
    const run = (way: Variant) => this.weir.answer(toWeir(query.term), way, tables, seed);
    const actual = await run(variant);
    const verdict = (judge: Verdict["judge"], expected: Answer, remark?: string): Verdict => ({
      fault: faultOf(actual, expected, given),
      judge,
      remark,
      hasRows: "rows" in expected && expected.rows.length > 0,
    });
    const byWeir = async (remark: string) =>
      verdict("weir", await run(variant === UNOPTIMISED ? VARIANTS[0] : UNOPTIMISED), remark);
    if (!isTranslatable(query.term)) return byWeir("DuckDB cannot compute it");

    // DuckDB has faults too, so it is heard with and without its optimiser. On small tables, that only costs time.
    await this.duckdb.load(tables);
    const isLarge = tables[0].size > 1000;
    const first = await this.duckdb.answer(query.term, isLarge);
    const byFirst = verdict("duckdb", first);
    if (byFirst.fault === undefined || ("error" in actual && "rows" in first)) return byFirst;
    const second = await this.duckdb.answer(query.term, !isLarge);
    if ("error" in second) return "error" in first ? byWeir(`DuckDB refuses: ${first.error}`) : byFirst;
    const bySecond = verdict("duckdb", second, "error" in first ? undefined : "DuckDB disagrees with itself");
    return "error" in first || bySecond.fault === undefined ? bySecond : byFirst;
  }

  async close(): Promise<void> {
    this.duckdb.close();
    await this.weir.close();
  }
}

function faultOf(actual: Answer, expected: Answer, { query }: Case): string | undefined {
  if ("error" in actual) return `Weir fails: ${actual.error}`;
  if ("error" in expected) return `The judge fails: ${expected.error}`;
  const [given, wanted] = [actual.types!.join(", "), query.types.map(({ name }) => name).join(", ")];
  if (given !== wanted) return `Wrong types: ${given} given, ${wanted} expected`;
  return difference(actual.rows, expected.rows, query.isOrdered ?? false);
}
