import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inputsOf, outputsOf } from "../../src/sql/plan-structure.js";
import { bindQuery, errorOf } from "../sql/support/bind.js";
import { anyRow, check } from "./changelogs.js";
import { bag, stepsOf, Tasks } from "./tasks.js";

const TABLE = "CREATE TABLE t (k STRING, v INT, ts TIMESTAMP(3), id INT);";

async function start(clauses, domain = "event") {
  let { plan } = await bindQuery(
    `${TABLE} SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts, id ${clauses})`,
  );
  while (plan.kind !== "match-recognize") [plan] = inputsOf(plan);
  const inputs = [{ columns: outputsOf(plan.input), keys: plan.partitionBy, rowKind: null }];
  const output = { columns: outputsOf(plan), rowKind: null };
  return Tasks.start({ ...plan, time: { column: plan.time, domain }, inputs, output });
}

const rowsOf = (values) => values.map((value, at) => ["a", value, at, at]);

/** The measures of the matches among rows a millisecond apart. */
async function matchesIn(values, clauses) {
  const tasks = await start(clauses);
  return [...tasks.send(rowsOf(values)), ...tasks.advance(Infinity)].map((row) => row.slice(1));
}

const QUANTIFIERS = {
  "": [1, 1],
  "?": [0, 1],
  "*": [0, Infinity],
  "+": [1, Infinity],
  "{2}": [2, 2],
  "{2,}": [2, Infinity],
  "{1,3}": [1, 3],
  "{,2}": [0, 2],
};

/** Each is given the values of its variable's rows and those of all rows, both with the candidate last. */
const CONDITIONS = {
  TRUE: () => true,
  "X.v < 2": (own) => own.at(-1) < 2,
  "v > 0": (own) => own.at(-1) > 0,
  "MOD(X.v, 2) = 0": (own) => own.at(-1) % 2 === 0,
  "SUM(X.v) < 4": (own) => own.reduce((a, b) => a + b) < 4,
  "LAST(X.v, 1) IS NULL OR X.v >= LAST(X.v, 1)": (own) => !(own.at(-1) < own.at(-2)),
  "v <> FIRST(v) OR COUNT(*) = 1": (_, all) => all.at(-1) !== all[0] || all.length === 1,
};

const patterns = fc.record({
  terms: fc
    .array(
      fc.record({
        quantifier: fc.constantFrom(...Object.keys(QUANTIFIERS)),
        reluctant: fc.boolean(),
        condition: fc.constantFrom(...Object.keys(CONDITIONS)),
      }),
      { minLength: 1, maxLength: 3 },
    )
    .map((terms) =>
      terms.map(({ quantifier, reluctant, condition }, at) => {
        const [name, [min, max]] = ["ABC"[at], QUANTIFIERS[quantifier]];
        const text = name + quantifier + (reluctant && max > 1 ? "?" : "");
        return { name, text, min, max, greedy: !reluctant && max > 1, condition };
      }),
    )
    .filter((terms) => terms.some(({ min }) => min > 0)),
  withinMs: fc.option(fc.integer({ min: 1, max: 20 }), { freq: 2 }),
  skip: fc.constantFrom("PAST LAST ROW", "TO NEXT ROW"),
});

/** Every way to match a prefix of `values`, the preferred first, with how many rows it takes to be sure of it. */
function* waysOf(terms, values, counts = [], at = 0, seen = 0) {
  const term = terms[counts.length];
  if (term === undefined) return yield { counts, length: at, seen };
  let most = 0;
  const accepts = (end) =>
    end <= values.length && CONDITIONS[term.condition](values.slice(at, end), values.slice(0, end));
  while (most < term.max && accepts(at + most + 1)) most++;
  const choices = term.greedy ? [most] : Array.from({ length: most + 1 }, (_, count) => count);
  for (const count of term.max === 1 ? choices.reverse() : choices) {
    const looked = at + count + Number(term.greedy && count < term.max);
    if (count >= term.min) yield* waysOf(terms, values, [...counts, count], at + count, Math.max(seen, looked));
  }
}

function modelMatches({ terms, withinMs, skip }, rows) {
  const matches = [];
  for (let at = 0; at < rows.length; at++) {
    const values = rows.slice(at).flatMap((row) => (row[2] - rows[at][2] < (withinMs ?? Infinity) ? [row[1]] : []));
    const [way] = [...waysOf(terms, values)].sort((a, b) => a.seen - b.seen);
    if (way === undefined) continue;
    matches.push([rows[at][0], rows[at][3], rows[at + way.length - 1][3], ...way.counts]);
    if (skip === "PAST LAST ROW") at += way.length - 1;
  }
  return matches;
}

test("matches are those that a search of each key's sorted rows finds, across restores", () =>
  check(
    fc.asyncProperty(patterns, stepsOf(anyRow), async (pattern, steps) => {
      const { terms, withinMs, skip } = pattern;
      const tasks = await start(`
        MEASURES FIRST(id) AS first_id, id AS last_id, ${terms.map(({ name }) => `COUNT(${name}.id) AS ${name}`)}
        AFTER MATCH SKIP ${skip}
        PATTERN (${terms.map(({ text }) => text).join(" ")}) ${withinMs ? `WITHIN INTERVAL '${withinMs / 1000}' SECOND` : ""}
        DEFINE ${terms.map(({ name, condition }) => `${name} AS ${condition.replaceAll("X.", `${name}.`)}`)}`);
      const [given, kept] = [[], []];
      let [watermark, id] = [0, 0];
      tasks.advance(watermark);
      for (const { rows, moveMs, parallelism } of [...steps, { rows: [], moveMs: Infinity }]) {
        const sent = rows.map(({ key, value, time }) => [key === "b" ? null : "a", value ?? 0, watermark + time, id++]);
        kept.push(...sent.filter((row) => row[2] > watermark));
        given.push(...tasks.send(sent), ...tasks.advance((watermark += moveMs)));
        if (parallelism) await tasks.rescale(parallelism);
      }
      kept.sort((a, b) => a[2] - b[2]);
      const expected = ["a", null].flatMap((key) =>
        modelMatches(
          pattern,
          kept.filter((row) => row[0] === key),
        ),
      );
      expect(bag(given)).toEqual(bag(expected));
      expect([tasks.late, tasks.storedBytes]).toEqual([id - kept.length, 0]);
    }),
    250,
  ));

test.each([
  ["PAST LAST ROW", [0]],
  ["TO NEXT ROW", [0, 1, 2]],
  ["TO FIRST B", [0, 1, 2]],
  ["TO LAST B", [0, 2]],
  ["TO B", [0, 2]],
])("AFTER MATCH SKIP %s", async (skip, starts) => {
  const clauses = `MEASURES A.id AS id AFTER MATCH SKIP ${skip} PATTERN (A B{2} C) DEFINE A AS TRUE`;
  expect((await matchesIn([1, 1, 1, 1, 1, 1], clauses)).flat()).toEqual(starts);
});

test.each([
  ["FIRST A", "first row of the match"],
  ["LAST B", "no row in the match"],
])("a skip to %s that leads nowhere fails", (target, reason) =>
  expect(matchesIn([1, 1], `AFTER MATCH SKIP TO ${target} PATTERN (A B* C) DEFINE B AS v = 0`)).rejects.toThrow(reason),
);

test("measures navigate and aggregate", async () => {
  const measures = [
    ...["FIRST(B.v, 1)", "LAST(B.v * 10, 2)", "LAST(B.v, 3)", "FINAL LAST(v)", "RUNNING AVG(B.v)"],
    ...["COUNT(DISTINCT B.v)", "SUM(v) FILTER (WHERE v > 2)", "COUNT(N.v)", "MAX(N.v)", "C.v - a.V", "MATCH_ROWTIME()"],
  ];
  const clauses = `MEASURES ${measures.map((measure, at) => `${measure} AS m${at}`)} PATTERN (A B+ N* C)
    DEFINE A AS v = 0, B AS v < 9, N AS FALSE`;
  expect(await matchesIn([0, 2, 5, 5, 9], clauses)).toEqual([[5, 20, null, 9, 4, 2, 19, 0, null, 9, 4]]);
});

test("a match is given when the watermark passes it, and WITHIN frees what is left", async () => {
  const tasks = await start("MEASURES B.id AS id PATTERN (A B) WITHIN INTERVAL '0.010' SECOND DEFINE B AS v > A.v");
  expect([...tasks.send(rowsOf([1, 2])), ...tasks.advance(0)]).toEqual([]);
  expect(tasks.advance(1)).toEqual([["a", 1]]);
  tasks.advance(9);
  expect(tasks.storedBytes).toBeGreaterThan(0);
  tasks.advance(10);
  expect(tasks.storedBytes).toBe(0);
});

test("in processing time, the clock moves matching on", async () => {
  const tasks = await start("MEASURES B.id AS id PATTERN (A B) DEFINE B AS v > A.v", "processing");
  expect([...tasks.send(rowsOf([1, 2])), ...tasks.tick(0)]).toEqual([]);
  expect(tasks.tick(1)).toEqual([["a", 1]]);
});

test("a long run needs few partial matches if its conditions read only their own row", async () => {
  const clauses = "MEASURES COUNT(A.v) AS n AFTER MATCH SKIP PAST LAST ROW PATTERN (A+ B) DEFINE A AS v = 0";
  expect(await matchesIn([...Array(12_000).fill(0), 1], clauses)).toEqual([[12_000]]);
});

test("too many partial matches fail", () =>
  expect(matchesIn(Array(50).fill(0), "PATTERN (A*? B*? C*? D*? E) DEFINE E AS v > FIRST(v)")).rejects.toThrow(
    "more than 10,000 partial matches",
  ));

describe("refuses", () => {
  test.each([
    ["ORDER BY ts ^ALL ROWS PER MATCH PATTERN (A) DEFINE A AS TRUE", "ALL ROWS PER MATCH is not supported"],
    ["ORDER BY ts PATTERN (A ^| B) DEFINE A AS TRUE", "An alternative in PATTERN"],
    ["ORDER BY ts PATTERN (A ^(B C)+) DEFINE A AS TRUE", "A group in parentheses"],
    ["ORDER BY ts PATTERN (A ^{- B -} C) DEFINE A AS TRUE", "An exclusion"],
    ["ORDER BY ts PATTERN (^PERMUTE(A, B)) DEFINE A AS TRUE", "PERMUTE"],
    ["ORDER BY ts PATTERN (A ^$) DEFINE A AS TRUE", "An anchor"],
    ["ORDER BY ts PATTERN (^A?? B) DEFINE A AS TRUE", "The quantifier ??"],
    ["ORDER BY ts PATTERN (A^{3,2}) DEFINE A AS TRUE", "at least its lower bound"],
    ["ORDER BY ts PATTERN (^A* B?) DEFINE A AS TRUE", "can match no rows"],
    ["ORDER BY ts PATTERN (A B ^A) DEFINE A AS TRUE", "'A' is named twice"],
    ["ORDER BY ts PATTERN (A) ^SUBSET U = (A) DEFINE A AS TRUE", "SUBSET is not supported"],
    ["ORDER BY ts PATTERN (A) DEFINE ^B AS TRUE", "'B' is not in the PATTERN"],
    ["ORDER BY ts AFTER MATCH SKIP TO ^B PATTERN (A) DEFINE A AS TRUE", "'B' is not in the PATTERN"],
    ["ORDER BY ts PATTERN (A) DEFINE A AS v > ^PREV(v)", "PREV is not supported"],
    ["ORDER BY ts PATTERN (A) DEFINE A AS ^v", "needs a BOOLEAN"],
    ["ORDER BY ts PATTERN (A) DEFINE A AS v = ^(SELECT 1)", "subquery is not allowed in DEFINE"],
    ["ORDER BY ts PATTERN (A B) DEFINE B AS ^SUM(A.v + B.v) > 0", "of one pattern variable"],
    ["ORDER BY ts PATTERN (A) WITHIN ^INTERVAL '1' MONTH DEFINE A AS TRUE", "an interval of days"],
    ["ORDER BY ts MEASURES ^CLASSIFIER() AS c PATTERN (A) DEFINE A AS TRUE", "CLASSIFIER is not supported"],
    ["ORDER BY ts MEASURES SUM(^LAST(A.v)) AS c PATTERN (A) DEFINE A AS TRUE", "LAST is not allowed"],
    ["ORDER BY ^ts DESC PATTERN (A) DEFINE A AS TRUE", "time attribute, ascending"],
    ["ORDER BY ^v PATTERN (A) DEFINE A AS TRUE", "needs a TIMESTAMP"],
    ["PARTITION BY k ORDER BY ts MEASURES v AS ^k PATTERN (A) DEFINE A AS TRUE", "'k' is named twice"],
  ])("%s", async (marked, message) => {
    const text = `${TABLE} SELECT * FROM t MATCH_RECOGNIZE (${marked})`;
    const error = await errorOf(text.replace("^", ""));
    expect(error.message).toContain(message);
    expect(error.position).toEqual({ line: 1, column: text.indexOf("^") + 1 });
  });
});
