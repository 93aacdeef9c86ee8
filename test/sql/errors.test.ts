import { describe, expect, test } from "vitest";
import { SqlError } from "../../src/common/errors.js";
import { Catalog } from "../../src/sql/catalog/catalog.js";
import { bindScript, errorOf } from "./support/bind.js";

const TABLES = `
  CREATE TABLE t (id INT NOT NULL, name STRING, ts TIMESTAMP(3), r ROW<city STRING>, m MAP<INT, INT>, twice AS id * 2);
  CREATE TABLE u (id INT, total BIGINT, part STRING) PARTITIONED BY (part);
  CREATE VIEW v AS SELECT id FROM t;`;

/** Each case marks the place of its fault with ^. */
function refuses(cases: [marked: string, message: string][]) {
  test.each(cases)("%s", async (marked, message) => {
    const catalog = new Catalog();
    await bindScript(TABLES, { catalog });
    const error = await errorOf(marked.replace("^", ""), { catalog });
    expect(error.message).toContain(message);
    expect(error.position).toEqual({ line: 1, column: marked.indexOf("^") + 1 });
  });
}

describe("syntax", () =>
  refuses([
    ["^SELEC 1", "expected a statement but found 'SELEC'. Did you mean 'SELECT'?"],
    ["SELECT id FORM ^t", "Did you mean 'FROM'?"],
    ["SELECT id FROM t WHER ^id = 1", "Did you mean 'WHERE'?"],
    ["SELECT id, ^FROM t", "expected an expression but found 'FROM'"],
    ["SELECT (1 + 2^", "expected ')' but found the end of the statement"],
    ["SELECT 1 AS ^order", "write `order`"],
    ["SELECT 'a' ^'b'", "but found a string"],
    ["SELECT ^'abc", "no closing '"],
    ["SELECT 1 ^/* abc", "no closing */"],
    ["SELECT ^12abc", "neither a number nor a name"],
    ["SELECT 1 ^# 2", "found '#'"],
    ["SELECT CAST(1 AS ^STRNG)", "Unknown type 'STRNG'. Did you mean 'STRING'?"],
    ["SELECT CAST(1 AS DECIMAL(^39, 0))", "from 1 to 38"],
    ["SELECT EXTRACT(^YAER FROM ts) FROM t", "Did you mean 'YEAR'?"],
    ["SELECT * FROM t JOIN u^", "expected ON or USING"],
    ["CREATE TABLE x (a INT ^PRIMARY KEY)", "NOT ENFORCED"],
  ]));

describe("unsupported features are named", () =>
  refuses([
    ["SELECT * FROM t JOIN u v ^FOR SYSTEM_TIME AS OF t.ts ON TRUE", "before its alias"],
    ["WITH ^RECURSIVE x AS (SELECT 1) SELECT 1", "WITH RECURSIVE is not supported"],
    ["SELECT * FROM t ^SEMI JOIN u ON TRUE", "SEMI JOIN is not supported"],
    ["^DELETE FROM t", "DELETE is not supported"],
    ["SELECT ^LAG(id) IGNORE NULLS OVER (ORDER BY id) FROM t", "IGNORE NULLS is not supported for LAG"],
    ["SELECT 1 FROM t ^FULL JOIN u ON EXISTS (SELECT 1 WHERE t.id = u.id)", "both sides of a FULL JOIN"],
  ]));

describe("literals", () =>
  refuses([
    ["SELECT ^DATE '2023-02-29'", "not a valid DATE"],
    ["SELECT ^TIMESTAMP '2024-01-01T00:00:00'", "not a valid TIMESTAMP"],
    ["SELECT ^INTERVAL '1 25' DAY TO HOUR", "not a valid INTERVAL DAY TO HOUR"],
    ["SELECT ^INTERVAL '1' YEAR TO DAY", "not a valid INTERVAL YEAR TO DAY"],
    ["SELECT ^x'abc'", "two hexadecimal digits"],
    ["SELECT ^U&'\\12'", "four hexadecimal digits"],
    ["SELECT ^1e999", "too large"],
    [`SELECT ^${"9".repeat(39)}`, "more than 38 digits"],
  ]));

describe("names", () =>
  refuses([
    ["SELECT ^nmae FROM t", "Unknown column 'nmae'. Did you mean 'name'?"],
    ["SELECT t.^nmae FROM t", "Unknown column 'nmae' in 't'. Did you mean 'name'?"],
    ["SELECT ^orers.id FROM t AS orders", "Did you mean 'orders'?"],
    ["SELECT r.^sity FROM t", "Unknown field 'sity'. Did you mean 'city'?"],
    ["SELECT id.^x FROM t", "not a ROW"],
    ["SELECT ^id FROM t, u", "It could be 't.id' or 'u.id'"],
    ["SELECT ^AB FROM (SELECT 1 AS ab, 2 AS aB)", "ambiguous"],
    ["WITH totals AS (SELECT 1) SELECT * FROM ^total", "Unknown table 'total'. Did you mean 'totals'?"],
    ["WITH unused AS (SELECT ^nope) SELECT 1", "Unknown column 'nope'"],
    ["SELECT * FROM ^default_databse.t", "Did you mean 'default_database'?"],
    ["SELECT * FROM ^hive.db.t", "Unknown catalog 'hive'"],
    ["SELECT * FROM t, ^t", "used twice in FROM"],
    ["SELECT * FROM t, (SELECT ^name) AS x", "Unknown column 'name'"],
    ["SELECT (SELECT x.^name FROM u AS x) FROM t AS x", "Unknown column 'name' in 'x'"],
    ["SELECT * FROM t JOIN u USING (^name)", "on the right side"],
    ["SELECT * FROM u AS x (^a, b)", "is 3, but 2 are named"],
    ["SELECT ^UPPR(name) FROM t", "Did you mean 'UPPER'?"],
    ["SELECT ^$NOT_NULL(id, 'id') FROM t", "Unknown function"],
    ["SELECT SUM(id) OVER ^win FROM t WINDOW wind AS ()", "Did you mean 'wind'?"],
    ["SELECT SUM(id) OVER a FROM t WINDOW a AS (b), b AS (^a)", "based on itself"],
    ["SELECT ^*", "needs a FROM clause"],
  ]));

describe("queries", () =>
  refuses([
    ["SELECT id, ^name FROM t GROUP BY id", "'name' must be in GROUP BY"],
    ["SELECT id + 1, ^id FROM t GROUP BY id + 1", "'id' must be in GROUP BY"],
    ["SELECT id AS x FROM t ^GROUP BY x + 1", "'id' must be in GROUP BY"],
    ["SELECT RAND() AS x FROM t ^GROUP BY x + 1", "'x' must be in GROUP BY"],
    ["SELECT ^id, COUNT(*) FROM t", "'id' must be in GROUP BY"],
    ["SELECT ^* FROM t HAVING TRUE", "must be in GROUP BY"],
    ["SELECT (SELECT ^name) FROM t GROUP BY id", "'name' must be in GROUP BY"],
    ["SELECT 1 FROM t GROUP BY id ORDER BY ^name", "'name' must be in GROUP BY"],
    ["SELECT 1 FROM t WHERE ^SUM(id) > 1", "SUM is not allowed in WHERE"],
    ["SELECT MAX(^SUM(id)) FROM t", "not allowed in another aggregate function"],
    ["SELECT ^COUNT(*) AS n FROM t GROUP BY n", "not allowed in GROUP BY"],
    ["SELECT 1 FROM t WHERE ^RANK() OVER (ORDER BY id) = 1", "OVER is not allowed in WHERE"],
    ["SELECT ^RANK() FROM t", "needs an OVER clause"],
    ["SELECT ^UPPER(DISTINCT name) FROM t", "not an aggregate function"],
    ["SELECT ^SUM(*) FROM t", "Only COUNT can"],
    ["SELECT GROUPING(^name) FROM t GROUP BY id", "must be a key of GROUP BY"],
    ["SELECT 1 FROM t WHERE ^id", "WHERE needs a BOOLEAN condition, but this is INT"],
    ["SELECT DISTINCT id FROM t ORDER BY ^name", "can only use what is selected"],
    ["SELECT id FROM t ORDER BY ^2", "from 1 to 1"],
    ["SELECT id FROM t ORDER BY ^m", "cannot be sorted"],
    ["SELECT id FROM t LIMIT ^-1", "not negative"],
    ["SELECT id FROM t LIMIT ^(SELECT 1)", "A subquery is not allowed in LIMIT"],
    ["SELECT ^(SELECT 1, 2)", "one column, not 2"],
    ["SELECT 1 ^IN (SELECT 1, 2)", "different sizes"],
    ["SELECT 1 UNION ^SELECT 1, 2", "same number of columns"],
    ["SELECT 1 EXCEPT ^SELECT DATE '2024-01-01'", "INT and DATE"],
    ["VALUES (1, 2), (^3)", "same number of columns"],
    ["SELECT SUM(id) OVER (ORDER BY id ^ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM t", "starts after it ends"],
    ["SELECT SUM(id) OVER (ORDER BY id, ts RANGE ^1 PRECEDING) FROM t", "exactly one ORDER BY key"],
    ["SELECT SUM(id) OVER (ORDER BY ts RANGE ^1 PRECEDING) FROM t", "must be an interval"],
    ["SELECT * FROM t, UNNEST(^id)", "needs an ARRAY, MAP or MULTISET"],
    ["SELECT * FROM t ^RIGHT JOIN LATERAL (SELECT t.id) ON TRUE", "cannot read its left side"],
    ["SELECT * FROM v /*+ ^OPTIONS('a' = 'b') */", "this is a view"],
    ["SELECT ^?", "the statement has 1, and 0 were given"],
  ]));

describe("time windows", () =>
  refuses([
    ["SELECT * FROM ^TUMBEL(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY)", "Did you mean 'TUMBLE'?"],
    ["SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(^id), INTERVAL '1' DAY)", "needs a TIMESTAMP"],
    ["SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(ts), ^INTERVAL '1' MONTH)", "days, hours, minutes or seconds"],
    ["SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(ts), ^INTERVAL '0' DAY)", "must be positive"],
    ["SELECT * FROM ^HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY)", "needs an interval for its SIZE"],
    ["SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(ts), ^GAP => INTERVAL '1' DAY)", "takes only DATA, TIMECOL, SIZE"],
    ["SELECT * FROM ^CUMULATE(TABLE t, DESCRIPTOR(ts), INTERVAL '2' DAY, INTERVAL '3' DAY)", "multiple of its STEP"],
    ["SELECT ^TUMBLE_END(ts, INTERVAL '2' DAY) FROM t GROUP BY TUMBLE(ts, INTERVAL '1' DAY)", "the same arguments"],
  ]));

describe("definitions and inserts", () =>
  refuses([
    ["CREATE TABLE ^v (a INT)", "A view named 'v' already exists"],
    ["REPLACE TABLE ^x AS SELECT 1", "no table 'x' to replace"],
    ["CREATE TABLE x (a INT, ^a INT)", "named twice"],
    ["CREATE TABLE x (a INT, b AS a, c AS ^b)", "Unknown column 'b'"],
    ["CREATE TABLE x (a INT, b AS ^SUM(a))", "not allowed in a computed column"],
    ["CREATE TABLE x (a INT) PARTITIONED BY (^b)", "not a physical column"],
    ["CREATE TABLE x (a INT PRIMARY KEY NOT ENFORCED, ^PRIMARY KEY (a) NOT ENFORCED)", "only one primary key"],
    ["CREATE TABLE x (a TIMESTAMP, WATERMARK FOR ^a AS a)", "precision 0 to 3, not TIMESTAMP(6)"],
    ["CREATE TABLE x (^id INT) LIKE t", "named twice"],
    ["CREATE TABLE x AS ^SELECT NULL AS a", "has no type"],
    ["CREATE VIEW x AS SELECT ^?", "cannot have a parameter"],
    ["DROP TABLE ^v", "Use DROP VIEW"],
    ["DROP TEMPORARY TABLE ^t", "not temporary"],
    ["DROP DATABASE ^default_database", "the current database"],
    ["INSERT INTO ^v VALUES (1)", "it is a view"],
    ["INSERT INTO u ^VALUES (1, 2)", "the query has 2, but 3 are needed (id, total, part)"],
    ["INSERT INTO u (id) ^SELECT total FROM u", "Cannot insert BIGINT into the column 'id', which is INT"],
    ["INSERT INTO u (id) ^VALUES (3000000000)", "Cannot insert BIGINT"],
    ["INSERT INTO t (name) ^VALUES ('a')", "'id' is NOT NULL and needs a value"],
    ["INSERT INTO t (id, ^twice) VALUES (1, 2)", "that can be given a value"],
    ["INSERT INTO u PARTITION (^id = 1) VALUES (1, 'a')", "not a partition column"],
    ["EXPLAIN ^SHOW TABLES", "EXPLAIN takes a query"],
  ]));

describe("a fault in a view is shown where the view is used", () =>
  refuses([
    ["DROP TABLE t; SELECT * FROM ^v", "In the view 'v': Unknown table 't'"],
    ["CREATE VIEW w AS TABLE v; DROP TABLE t; SELECT * FROM ^w", "In the view 'v'"],
    ["CREATE VIEW w AS TABLE u; CREATE OR REPLACE TABLE u (a INT); TABLE ^w", "different columns now"],
  ]));

test("a file that cannot be read is blamed where it is named", async () => {
  const resolveFile = () => Promise.reject(new SqlError("No such file."));
  expect(await errorOf("SELECT * FROM 'x.csv'", { resolveFile })).toMatchObject({ position: { line: 1, column: 15 } });
});
