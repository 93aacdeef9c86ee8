import { expect, test } from "vitest";
import { locateError } from "../../src/client/script.js";
import { DataError, SqlError } from "../../src/common/errors.js";
import { TIMED_OUT, withinTime } from "../../src/common/time-limit.js";
import { STRING } from "../../src/data/types.js";
import { evaluateConstant } from "../../src/expr/evaluate.js";
import type { Expr, Literal } from "../../src/expr/expr.js";
import { literal } from "../../src/expr/literal.js";
import { durationMs, sizeBytes } from "../../src/options/kinds.js";
import { Catalog } from "../../src/sql/catalog/catalog.js";
import { isComplete, parseFieldsText, parseTypeText } from "../../src/sql/parser/script.js";
import { bindQuery, bindScript } from "../sql/support/bind.js";
import { mutateText, Random, runsOr, SEED } from "./mutate.js";
import { mutateSql, scripts, tokensOf } from "./sql-mutations.js";

/** `WEIR_RUNS` asks for a campaign, which takes as long as it takes. */
const PATIENCE = process.env.WEIR_RUNS === undefined ? {} : { timeout: 0 };

const parametersFor = (sql: string, value: Literal) => tokensOf(sql).flatMap((token) => (token === "?" ? [value] : []));

test("a mutated statement is bound, or refused with its line and column", PATIENCE, async () => {
  const all = scripts();
  const donors = all.flat();
  const share = runsOr(3000) / donors.length;
  const faults: string[] = [];
  let [run, due, bound] = [0, 0, 0];
  for (const statements of all) {
    // The file's own statements define its tables. A mutant's definitions are dropped, as it only sees the catalog.
    const catalog = new Catalog();
    const unchanging = Object.assign(Object.create(catalog), { apply: () => [] });
    for (const statement of statements) {
      for (due += share; run < due; run++) {
        const random = new Random(run);
        const text = mutateSql(statement, tokensOf(random.pick(donors)), random);
        try {
          isComplete(text);
          await bindScript(text, { catalog: unchanging, parameters: parametersFor(text, literal(STRING, "1")) });
          bound++;
        } catch (error) {
          const isClean = error instanceof SqlError || error instanceof DataError;
          if (!isClean || !/ {2}at line \d+, column \d+/.test((locateError(error, { text }) as Error).message))
            faults.push(`seed ${SEED}, run ${run}: ${text}\n${(error as Error).stack!.split("\n", 3).join("\n")}`);
        }
      }
      if (/^(CREATE|DROP|ALTER|USE)\b/i.test(statement))
        await bindScript(statement, { catalog }).catch(() => undefined);
    }
  }
  expect(faults).toEqual([]);
  expect(bound).toBeGreaterThan(run / 20);
});

const SIGNS = [
  ..."$@.*[](){}?!,:'\"\\|&^-+<>=%_# 09TZ",
  "..",
  "&&",
  "||",
  "(?",
  "\\p{",
  "99999999999",
  "-1",
  "😀",
  "\0",
];
const DOCUMENT = `'{"a": [1, {"b": "x"}, [2.5, null]], "c": {"d": true}}'`;
const PATHS = [
  "lax $.a[1].b",
  "strict $..a[0:2]",
  "$.a[?(@.b == 'x' && !(@.c > 1) || $.c.d)]",
  "$['a','c'].*.length()",
];
const DATE_PATTERNS = ["yyyy-MM-dd HH:mm:ss.SSS", "EEE, d MMM yy 'at' h a[ XXX]", "uuuu-DDD'T'kk z G Q w n VV"];
const REGEXES = ["^(?<n>a|b)+?\\k<n>[^c-e&&\\w]{1,2}$", "(?iu)\\Qa.\\E(?>\\p{L}*+)\\x{41}\\b(?<!\\d)\\1", "(?x) a # b"];

/** Each `?` is given the mutated text. */
test.each([
  ["JSON paths", `JSON_QUERY(${DOCUMENT}, ? WITH ARRAY WRAPPER), JSON_VALUE(${DOCUMENT}, ? ERROR ON ERROR)`, PATHS],
  ["JSON documents", "JSON_QUERY(?, '$..a'), JSON_UNQUOTE(?), ? IS JSON", [DOCUMENT.slice(1, -1), '"a\\u00e9\\n"']],
  [
    "date patterns",
    `DATE_FORMAT(TIMESTAMP '2024-02-29 13:45:00', ?), FROM_UNIXTIME(0, ?), TO_DATE('2024-02-29', ?),
     TO_TIMESTAMP('2024-02-29 13:45:00.123', ?), UNIX_TIMESTAMP('Thu, 29 Feb 24 at 1 PM', ?)`,
    DATE_PATTERNS,
  ],
  [
    "dates and zones",
    "CAST(? AS TIMESTAMP_LTZ(9)), CAST(? AS DATE), CAST(? AS TIME(3)), CONVERT_TZ('2024-02-29 13:45:00', ?, 'UTC')",
    ["2024-02-29 13:45:00.123456789", "2024-02-29", "13:45:00.5", "Asia/Tokyo", "GMT+05:30"],
  ],
  ["regular expressions", "REGEXP_EXTRACT('aab', ?, 1), REGEXP_REPLACE('aab', ?, 'x')", REGEXES],
  ["SIMILAR TO and LIKE", "'ab' SIMILAR TO ? ESCAPE '!', 'ab' LIKE ? ESCAPE '!'", ["(a|[[:ALPHA:]b-c])+_%!%{1,2}"]],
  ["PRINTF", "PRINTF(?, 12, 1.5, 'x')", ["%1$-+8d %2$,010.3f %<g %3$S %% %1$#x"]],
])("mutated %s give a value or a clean error", PATIENCE, async (_, calls, samples) => {
  const mark = literal(STRING, "");
  const { plan } = await bindQuery(`SELECT ${calls}`, { parameters: parametersFor(calls, mark) });
  const exprs = plan.kind === "project" ? plan.assignments.map(({ expr }) => expr) : [];
  expect(exprs).not.toEqual([]);
  const given = (expr: Expr, text: string): Expr =>
    expr === mark
      ? literal(STRING, text)
      : expr.kind === "call"
        ? { ...expr, args: expr.args.map((arg) => given(arg, text)) }
        : expr;
  const context = { timeZone: "UTC", startMs: 0, warn() {} };
  expectClean(
    samples,
    exprs.map((expr) => (text) => evaluateConstant(given(expr, text), context)),
  );
});

test("mutated types, durations and sizes give a value or a clean error", PATIENCE, () => {
  const types = [
    "ROW<`a b` DECIMAL(38, 2) NOT NULL, m MAP<STRING, INT ARRAY>>",
    "a TIMESTAMP(3) WITH LOCAL TIME ZONE, b INTERVAL DAY(2) TO SECOND",
  ];
  expectClean(types, [parseTypeText, parseFieldsText]);
  const isAmount = (amount: number | undefined) => expect(amount === undefined || Number.isFinite(amount)).toBe(true);
  expectClean(
    ["1.5 min", "500ms", "64 kb", "9".repeat(400)],
    [durationMs, sizeBytes].map((kind) => (text) => isAmount(kind.parse(text))),
  );
});

function expectClean(samples: readonly string[], targets: readonly ((text: string) => unknown)[]) {
  const faults: string[] = [];
  let text = "";
  const attempt = (run: number) => {
    const random = new Random(run);
    text = mutateText(random.pick(samples), random, SIGNS);
    for (const target of targets) {
      try {
        target(text);
      } catch (error) {
        if (!(error instanceof SqlError || error instanceof DataError))
          faults.push(`${JSON.stringify(text)}: ${error}`);
      }
    }
  };
  for (let run = 0; run < runsOr(150);) {
    // The test's own time limit could not interrupt a parser that hangs.
    const last = Math.min(run + 100, runsOr(150));
    const outcome = withinTime(30_000, () => {
      while (run < last) attempt(run++);
    });
    if (outcome === TIMED_OUT) faults.push(`${JSON.stringify(text)} hangs`);
  }
  expect(faults).toEqual([]);
}
