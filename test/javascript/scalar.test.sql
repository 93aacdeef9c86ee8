CREATE FUNCTION slug AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE FUNCTION or_none AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE FUNCTION is_even AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE TABLE t AS SELECT * FROM (VALUES (1, 'Hello World'), (2, 'A b'), (3, CAST(NULL AS STRING))) AS v (n, s);

-- NULL only reaches a function that asks for it.
SELECT n, SLUG(s), or_none(s) FROM t;
----
1 | hello-world | Hello World
2 | a-b | A b
3 | NULL | none

-- Constants are not folded, as the module refuses to load on the planning thread.
SELECT slug('X Y'), or_none(NULL), is_even(2);
---- types
STRING | STRING | BOOLEAN
x-y | none | TRUE

VALUES (slug('X Y'));
----
x-y

SELECT n FROM t LIMIT CAST(slug('1') AS INT);
---- error
Function 'slug' cannot give a value that is needed before the job runs.

SELECT is_even(n), COUNT(*) FROM t GROUP BY is_even(n);
----
FALSE | 2
TRUE | 1

-- It may make a value of an outer join's NULLs, so the join stays outer.
SELECT a.n FROM t AS a LEFT JOIN t AS b ON a.n = b.n + 2 WHERE or_none(b.s) = 'none';
----
1
2

CREATE VIEW slugs AS SELECT slug(s) AS s FROM t WHERE is_even(n);
SELECT * FROM slugs;
----
a-b

CREATE TABLE parts (n INT, p STRING, shown AS slug(p)) PARTITIONED BY (p)
  WITH ('connector' = 'filesystem', 'path' = 'parts', 'format' = 'csv');
INSERT INTO parts VALUES (1, 'A'), (2, 'B');
SELECT n, shown FROM parts WHERE slug(p) = 'b';
----
2 | b

-- Values cross as they do in the API, and lose nothing.
CREATE FUNCTION same AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE FUNCTION kinds AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT same(r), kinds(r) FROM (SELECT ROW(1234567890123456789012345678.0123456789, TIMESTAMP '2024-02-29 10:00:00.123456789',
  TO_TIMESTAMP_LTZ(1, 3), DATE '1969-12-31', x'4869', 9223372036854775807, ARRAY[1.5e0, NULL], MAP['k', 1]) AS r);
----
(1234567890123456789012345678.0123456789, 2024-02-29 10:00:00.123456789, 1970-01-01 00:00:00.001, 1969-12-31, Hi, 9223372036854775807, [1.5, NULL], {k=1}) | String String String String Uint8Array BigInt Array Map

CREATE FUNCTION counter AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT counter() = counter();
----
FALSE

SELECT slug(n) FROM t;
---- error
Function 'slug' takes (STRING), not (INT).

SELECT slug(DISTINCT s) FROM t;
---- error
not an aggregate function

SELECT slugg(s) FROM t;
---- error
Did you mean 'slug'

CREATE FUNCTION picky AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT picky(n) FROM t;
---- error
Function 'picky' failed: RangeError: two is too many (
functions.mjs:

-- It is not called for the rows that a condition keeps from it.
SELECT picky(n) FROM t WHERE n <> 2 AND picky(n) > 1;
----
3

CREATE FUNCTION wrong AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT wrong(1);
---- error
Function 'wrong' returned a wrong value: 0.5 is no INT.

CREATE FUNCTION promising AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT promising();
---- error
Function 'promising' returned a promise

SET 'execution.runtime-mode' = 'streaming';
SELECT slug(s) FROM t WHERE NOT is_even(n);
----
hello-world
NULL

-- A stream does not restart for it.
SET 'restart-strategy.type' = 'exponential-delay';
SELECT picky(n) FROM t;
---- error
Function 'picky' failed
