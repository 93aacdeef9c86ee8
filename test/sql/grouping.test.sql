CREATE TABLE emp AS SELECT * FROM (VALUES
  (1, 'ann', 10, 50), (2, 'bob', 10, 30), (3, 'cy', 20, 30), (4, 'di', 20, NULL), (5, 'ed', NULL, 70), (6, 'flo', 40, 10)
) AS v (id, name, dept, pay);

SELECT dept / 20 + 1, (dept / 20) * 2, COUNT(*) FROM emp GROUP BY dept / 20;
----
1 | 0 | 2
2 | 2 | 2
3 | 4 | 1
NULL | NULL | 1

SELECT pay > 30 AS high, COUNT(*) AS n FROM emp GROUP BY high HAVING n > 1;
----
FALSE | 3
TRUE | 2

-- A column wins over an alias of the same name.
SELECT dept / 100 AS dept, COUNT(*) FROM emp GROUP BY dept;
----
0 | 1
0 | 2
0 | 2
NULL | 1

-- A number is a position in the select list, unless that item is an aggregate. Then it is a constant, as in Flink.
SELECT dept, COUNT(*) FROM emp GROUP BY 1;
----
10 | 2
20 | 2
40 | 1
NULL | 1

SELECT COUNT(*) FROM emp GROUP BY 1;
----
6

SELECT COUNT(*) FROM emp WHERE FALSE GROUP BY 1;
----

SELECT COUNT(*) FROM emp WHERE FALSE GROUP BY ();
----
0

SELECT 'many' FROM emp HAVING COUNT(*) > 5;
----
many

SELECT 'once' FROM emp ORDER BY MAX(pay);
----
once

SELECT COUNT(DISTINCT pay), SUM(DISTINCT pay) FILTER (WHERE id > 1), COUNT(*) FILTER (WHERE NULL) FROM emp;
----
4 | 110 | 0

SELECT ARRAY_AGG(pay IGNORE NULLS), ARRAY_AGG(pay) FILTER (WHERE id = 4) FROM emp WHERE dept = 20;
----
[30] | [NULL]

-- GROUPING tells a rolled-up key from a NULL one. Aggregates still see the key's values.
SELECT dept, GROUPING(dept), SUM(dept), COUNT(*) FROM emp GROUP BY ROLLUP (dept);
----
10 | 0 | 20 | 2
20 | 0 | 40 | 2
40 | 0 | 40 | 1
NULL | 0 | NULL | 1
NULL | 1 | 100 | 6

SELECT dept, pay, GROUPING_ID(dept, pay), COUNT(*) FROM emp WHERE id < 3 GROUP BY CUBE (dept, pay);
----
10 | 30 | 0 | 1
10 | 50 | 0 | 1
10 | NULL | 1 | 2
NULL | 30 | 2 | 1
NULL | 50 | 2 | 1
NULL | NULL | 3 | 2

SELECT dept, pay, name FROM emp WHERE id < 3 GROUP BY dept, GROUPING SETS (ROLLUP ((pay, name)), pay);
----
10 | 30 | bob
10 | 30 | NULL
10 | 50 | ann
10 | 50 | NULL
10 | NULL | NULL

SELECT dept + 1, COUNT(DISTINCT pay) FROM emp GROUP BY ROLLUP (dept + 1) HAVING GROUPING(dept + 1) = 1 OR dept + 1 > 20;
----
21 | 1
41 | 1
NULL | 4

SELECT x, y FROM (SELECT id AS x, id AS y FROM emp WHERE id = 1) GROUP BY CUBE (x, y);
----
1 | 1
1 | NULL
NULL | 1
NULL | NULL

SELECT 'all' AS label, COUNT(*) FROM emp GROUP BY ROLLUP (label);
----
all | 6
NULL | 6

SELECT 'all', COUNT(*) FROM emp GROUP BY ROLLUP ('all');
----
all | 6
NULL | 6

SELECT dept, (SELECT MAX(pay) FROM emp WHERE dept = e.dept) FROM emp e WHERE id < 4 GROUP BY ROLLUP (dept);
----
10 | 50
20 | 30
NULL | NULL

-- A repeated set is computed twice, unless GROUP BY is DISTINCT.
SELECT dept, GROUP_ID() FROM emp WHERE id = 1 GROUP BY GROUPING SETS (dept, dept);
----
10 | 0
10 | 1

SELECT dept FROM emp WHERE id = 1 GROUP BY DISTINCT GROUPING SETS (dept, dept);
----
10

-- The empty set has a row even without input.
SELECT dept, GROUPING(dept), COUNT(*), SUM(pay) FROM emp WHERE id > 99 GROUP BY GROUPING SETS (dept, (), ());
----
NULL | 1 | 0 | NULL
NULL | 1 | 0 | NULL
