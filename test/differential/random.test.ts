import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { openSession, runSql } from "../support/sessions.js";
import { difference } from "./answers.js";
import { type Case, casesOf } from "./cases.js";
import { Checker } from "./checker.js";
import { toWeir } from "./generate/term.js";
import { scriptOf } from "./reproduction.js";
import { shrink, tablesRead } from "./shrink.js";
import { countsOf } from "./tally.js";
import { VARIANTS } from "./variants.js";
import { Weir } from "./weir.js";

const SEED = Number(process.env.WEIR_SEED ?? 1);

const checker = new Checker();
afterAll(() => checker.close());

async function expectNoFault(cases: Case[]) {
  const verdicts = [];
  for (const each of cases) {
    const verdict = await checker.check(each);
    if (verdict.fault !== undefined) expect.fail(scriptOf(...(await shrink(each, verdict, checker, 200))));
    // A broken rewrite into DuckDB's dialect would otherwise leave Weir to judge itself.
    expect(verdict.remark ?? "").not.toMatch(/refuses: (Parser|Catalog) Error/);
    verdicts.push(verdict);
  }
  const counts = countsOf(verdicts);
  expect(counts["judged by DuckDB"]).toBeGreaterThan(0.7 * cases.length);
  expect(counts["with rows"]).toBeGreaterThan(0.3 * cases.length);
}

describe.each(VARIANTS.map((variant, at) => ({ ...variant, variant, seed: 100 * SEED + at })))("$name", (each) => {
  const { name, variant, seed, weight, largeShare } = each;

  test("gives the right answers", async () => {
    const before = { ...checker.weir.events };
    await expectNoFault(casesOf(seed, { variant, hasLargeTables: largeShare === 1 }).slice(0, 10 + 20 * weight));
    const event = name === "chaos" ? "injected failures" : name.startsWith("spilling") ? "jobs that spilled" : null;
    if (event !== null) expect(checker.weir.events[event]).toBeGreaterThan(before[event]);
  });

  if (name === "default" || name === "three-slots") {
    test("and on large tables", () =>
      expectNoFault(casesOf(seed + 50, { variant, hasLargeTables: true }).slice(0, 15)));
  }
});

test("a seed gives the same queries each time, and another seed others", () => {
  const texts = (seed: number) => casesOf(seed).map(({ query }) => toWeir(query.term));
  expect(texts(7)).toEqual(texts(7));
  expect(new Set([...texts(7), ...texts(8)]).size).toBeGreaterThan(190);
});

test("repeats and order count", () => {
  expect(difference(["1", "1", "2"], ["1", "2", "2"], false)).toContain("1 too many: 1\n1 missing: 2");
  expect(difference(["1", "2"], ["2", "1"], false)).toBeUndefined();
  expect(difference(["1", "2"], ["2", "1"], true)).toContain("Wrong order");
});

test("planted faults are found, and shrunk to a script that runs", async () => {
  let fault = ["", ""];
  class FaultyWeir extends Weir {
    override answer(text: string, ...rest) {
      return super.answer(text.replaceAll(fault[0], fault[1]), ...rest);
    }
  }
  const faulty = new Checker(new FaultyWeir());
  onTestFinished(() => faulty.close());
  const cases = [1, 2, 3].flatMap((seed) => casesOf(seed, { variant: VARIANTS[0], hasLargeTables: false }));
  const firstFault = async (right: string, wrong: string) => {
    fault = [right, wrong];
    for (const each of cases.filter(({ query }) => toWeir(query.term).includes(right))) {
      const verdict = await faulty.check(each);
      if (verdict.fault !== undefined) return [each, verdict] as const;
    }
    return expect.fail(`No query tells '${right}' from '${wrong}'.`);
  };

  expect((await firstFault(" <= ", " < "))[1].fault).toContain("Wrong rows");
  expect((await firstFault("(DISTINCT ", "("))[1].fault).toContain("Wrong rows");
  expect((await firstFault("COALESCE(", "COALESCE(1 / 0, "))[1].fault).toContain("Weir fails");
  const [found, verdict] = await firstFault("LEFT JOIN", "INNER JOIN");
  const [small, smallVerdict] = await shrink(found, verdict, faulty, 150);
  expect(tablesRead(small).reduce((rows, { size }) => rows + size, 0)).toBeLessThan(4);
  expect((await runSql(openSession(), scriptOf(small, smallVerdict))).rows).not.toEqual([]);
});
