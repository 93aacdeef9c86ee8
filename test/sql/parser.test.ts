import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SqlError } from "../../src/common/errors.js";
import { typeName } from "../../src/data/types.js";
import type { Expression } from "../../src/sql/ast.js";
import { isComplete, parseScript, parseStoredExpression } from "../../src/sql/parser/script.js";
import { QUERY_NUMBERS, tpchQuery } from "../../tpch/queries.js";
import { bindScript } from "./support/bind.js";
import { fileTableDefinitions } from "../../tpch/schema.js";
import { Catalog } from "../../src/sql/catalog/catalog.js";

function print(node: Expression): string {
  const list = (head: string, parts: readonly Expression[]) => `(${[head, ...parts.map(print)].join(" ")})`;
  if (node.kind === "constant") return node.text;
  if (node.kind === "reference") return node.path.map(({ text }) => text).join("/");
  if (node.kind === "operation" || node.kind === "function") return list(node.name, node.args);
  if (node.kind === "between") return list("BETWEEN", [node.operand, node.low, node.high]);
  if (node.kind === "in") return list("IN", [node.operand, ...node.candidates]);
  if (node.kind === "cast") return list(typeName(node.type), [node.operand]);
  return node.kind;
}

const parsed = (sql: string) => print(parseStoredExpression(sql, { line: 1, column: 1 }));

describe("expressions", () => {
  test.each([
    ["a = 1 OR b = 2 AND c = 3", "(OR (= a 1) (AND (= b 2) (= c 3)))"],
    ["a AND b AND c OR d OR e", "(OR (AND a b c) d e)"],
    ["NOT a = b IS NULL", "(NOT (IS NULL (= a b)))"],
    ["a - b - c * d % e", "(- (- a b) (% (* c d) e))"],
    ["a + b || c", "(+ a (|| b c))"],
    ["-a * b", "(* (NEGATE a) b)"],
    ["a - -9007199254740993", "(- a -9007199254740993)"],
    ["a BETWEEN b AND c + 1 AND d", "(AND (BETWEEN a b (+ c 1)) d)"],
    ["a NOT IN (1, 2) = b", "(= (NOT (IN a 1 2)) b)"],
    ["a IS DISTINCT FROM b + 1 OR c", "(OR (NOT (IS NOT DISTINCT FROM a (+ b 1))) c)"],
    ["a NOT LIKE b || c ESCAPE '!'", "(NOT (LIKE a (|| b c) !))"],
    ["a != ALL (1, 2)", "(AND (<> a 1) (<> a 2))"],
    ["a[1][2]::INT", "(INT (ITEM (ITEM a 1) 2))"],
    ["((SELECT 1) + 2)", "(+ subquery 2)"],
    ["((SELECT 1) UNION (SELECT 2))", "subquery"],
    ["a IN ((SELECT 1), 2)", "(IN a subquery 2)"],
    ["a IN ((SELECT 1))", "quantified"],
    ['`a``b`."c""d".select', 'a`b/c"d/select'],
    ["value + year + date + interval", "(+ (+ (+ value year) date) interval)"],
    ["größe /* a comment */ + -- another\n 1", "(+ größe 1)"],
    ["'it''s'\n' long'", "it's long"],
    ["U&'caf!00e9!!!+01F600' UESCAPE '!'", "café!😀"],
    ["TRIM(LEADING 'x' FROM s)", "(TRIM LEADING x s)"],
    ["POSITION(a IN b FROM 2)", "(POSITION a b 2)"],
    ["CEIL(ts TO HOUR)", "($CEIL_TO HOUR ts)"],
    ["TIMESTAMPADD(SQL_TSI_DAY, 1, d)", "(TIMESTAMPADD DAY 1 d)"],
    ["(a, b) OVERLAPS (c, d)", "(OVERLAPS a b c d)"],
    ["JSON_OBJECT(KEY k VALUE JSON_ARRAY(NULL ON NULL))", "(JSON_OBJECT NULL k ($RAW_JSON (JSON_ARRAY NULL)))"],
    ["JSON_OBJECT(key VALUE value)", "(JSON_OBJECT NULL key value)"],
    ["JSON_VALUE(j, p RETURNING INT DEFAULT 0 ON ERROR)", "(JSON_VALUE NULL DEFAULT j p (INT NULL) NULL 0)"],
    [
      "JSON_QUERY(j, p WITH ARRAY WRAPPER EMPTY OBJECT ON EMPTY)",
      "(JSON_QUERY UNCONDITIONAL EMPTY OBJECT NULL j p (STRING NULL))",
    ],
  ])("%s", (sql, tree) => expect(parsed(sql)).toBe(tree));

  test.each([
    ["NUMERIC", "DECIMAL(10, 0)"],
    ["DOUBLE PRECISION", "DOUBLE"],
    ["CHARACTER VARYING(3)", "VARCHAR(3)"],
    ["TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMP_LTZ(3)"],
    ["INT NOT NULL ARRAY MULTISET", "MULTISET<ARRAY<INT>>"],
    ["MAP<STRING, ARRAY<ROW<a INT 'first', `b c` BYTES>>>", "MAP<STRING, ARRAY<ROW<`a` INT, `b c` BYTES>>>"],
    ["INTERVAL DAY(3) TO SECOND", "INTERVAL SECOND(3)"],
  ])("the type %s", (written, name) => expect(parsed(`CAST(x AS ${written})`)).toBe(`(${name} x)`));
});

describe("scripts", () => {
  test("split at semicolons outside strings, names and comments", () => {
    const statements = [...parseScript("\uFEFFSELECT ';' AS `;`; -- ;\r\n;;/* ; */ SELECT ?,\n?")];
    expect(statements.map(({ text }) => text)).toEqual(["SELECT ';' AS `;`", "SELECT ?,\n?"]);
    expect(statements[1].statement.position).toEqual({ line: 2, column: 11 });
    expect(statements[1].parameters).toEqual([
      { line: 2, column: 18 },
      { line: 3, column: 1 },
    ]);
  });

  test("give the statements before a fault", () => {
    const statements = parseScript("SELECT 1; SELECT 'never closed");
    expect(statements.next().value?.text).toBe("SELECT 1");
    expect(() => statements.next()).toThrow("no closing '");
  });

  test.each([
    ["SELECT 1;", true],
    ["SELECT 1; -- done", true],
    ["SELECT 1x FROM;", true],
    ["-- only a comment", true],
    ["SELECT 1", false],
    ["SELECT 1; SELECT", false],
    ["SELECT ';", false],
    ["SELECT 1; /* ;", false],
    ["SELECT 1 -- ;", false],
  ])("isComplete(%j) is %s", (input, expected) => expect(isComplete(input)).toBe(expected));

  test("a damaged query is bound or refused at a place, and never crashes", async () => {
    const catalog = new Catalog();
    await bindScript(fileTableDefinitions("data"), { catalog });
    const queries = QUERY_NUMBERS.map((number) => tpchQuery(number, 1).match(/'[^']*'|[\w.]+|\S/g)!);
    const stray = fc.constantFrom(...queries.flat(), ..."NULL OVER ROLLUP DISTINCT UNION ROW ARRAY [ ] ALL".split(" "));
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(stray, { maxLength: 2 })), {
      minLength: 1,
      maxLength: 2,
    });
    const property = fc.asyncProperty(fc.constantFrom(...queries), edits, async (query, changes) => {
      const tokens = [...query];
      for (const [at, removed, added] of changes) tokens.splice(at % tokens.length, removed, ...added);
      await bindScript(tokens.join(" "), { catalog }).catch((error) => {
        if (!(error instanceof SqlError) || error.position === undefined) throw error;
      });
    });
    await fc.assert(property, { seed: 7, numRuns: 2000 });
  });
});
