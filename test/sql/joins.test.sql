-- also spilling
CREATE TABLE emp AS SELECT * FROM (VALUES
  (1, 'ann', 10, 50), (2, 'bob', 10, 30), (3, 'cy', 20, 30), (4, 'di', 20, NULL), (5, 'ed', NULL, 70), (6, 'flo', 40, 10)
) AS v (id, name, dept, pay);

CREATE TABLE dept AS SELECT * FROM (VALUES (10, 'ops', 40), (20, 'dev', 30), (30, 'law', NULL)) AS v (dept, title, cap);

-- USING merges its columns and puts them first. A qualified name still reaches each side.
SELECT dept, e.dept, d.dept, name FROM emp e FULL JOIN dept d USING (dept);
----
10 | 10 | 10 | ann
10 | 10 | 10 | bob
20 | 20 | 20 | cy
20 | 20 | 20 | di
30 | NULL | 30 | NULL
40 | 40 | NULL | flo
NULL | NULL | NULL | ed

SELECT * FROM emp RIGHT JOIN dept USING (dept) WHERE id IS NULL;
----
30 | NULL | NULL | NULL | law | NULL

SELECT d.* FROM emp LEFT JOIN dept d USING (dept) WHERE id = 6;
----
NULL | NULL | NULL

SELECT dept, COUNT(*) FROM emp FULL JOIN dept USING (dept) GROUP BY dept;
----
10 | 2
20 | 2
30 | 1
40 | 1
NULL | 1

SELECT name, title, floor FROM emp NATURAL JOIN dept NATURAL JOIN (VALUES (10, 1)) AS f (dept, floor);
----
ann | ops | 1
bob | ops | 1

SELECT a FROM (SELECT 1 AS a) JOIN (SELECT CAST(1 AS BIGINT) AS a) USING (a);
---- types
BIGINT
1

-- Without a common column, NATURAL is a cross join.
SELECT * FROM (SELECT 1 AS a) NATURAL JOIN (VALUES (2), (3)) AS v (b);
----
1 | 2
1 | 3

-- A comma joins like any other operator, from left to right.
SELECT name, a, title FROM emp e, (VALUES (0)) AS z (a) LEFT JOIN dept d ON e.dept = d.dept WHERE id > 4;
----
ed | 0 | NULL
flo | 0 | NULL

SELECT e.name, boss.name FROM emp e LEFT JOIN (dept d JOIN emp boss ON boss.pay = d.cap) ON e.dept = d.dept;
----
ann | NULL
bob | NULL
cy | bob
cy | cy
di | bob
di | cy
ed | NULL
flo | NULL

SELECT j.title FROM (emp JOIN dept USING (dept)) AS j WHERE j.id = 3;
----
dev

-- A lateral subquery sees the tables to its left.
SELECT title, name FROM dept d, LATERAL (SELECT name FROM emp WHERE dept = d.dept ORDER BY pay DESC LIMIT 1);
----
dev | cy
ops | ann

SELECT title, n FROM dept d LEFT JOIN LATERAL (SELECT COUNT(*) AS n FROM emp WHERE dept = d.dept) ON n > 0;
----
dev | 2
law | NULL
ops | 2

SELECT id, twice, same FROM emp, LATERAL (SELECT pay * 2 AS twice, id AS same) WHERE id < 3;
----
1 | 100 | 1
2 | 60 | 2

SELECT id, x FROM emp, LATERAL (VALUES (pay), (id + 0)) AS v (x) WHERE id = 1;
----
1 | 1
1 | 50

SELECT title, name FROM dept d OUTER APPLY (SELECT name FROM emp WHERE pay > d.cap AND dept = d.dept);
----
dev | NULL
law | NULL
ops | ann

-- Subqueries in ON may read either side, or both.
SELECT name, title FROM emp e JOIN dept d ON e.pay = (SELECT MAX(pay) FROM emp WHERE dept = d.dept) AND e.dept = d.dept;
----
ann | ops
cy | dev

SELECT name, title FROM emp e LEFT JOIN dept d ON e.dept = d.dept AND d.cap IN (SELECT pay FROM emp);
----
ann | NULL
bob | NULL
cy | dev
di | dev
ed | NULL
flo | NULL

SELECT name, title
FROM emp e FULL JOIN dept d ON e.dept = d.dept AND e.pay > (SELECT MIN(cap) FROM dept) AND d.cap NOT IN (SELECT 30);
----
ann | ops
bob | NULL
cy | NULL
di | NULL
ed | NULL
flo | NULL
NULL | dev
NULL | law

SELECT name, title
FROM emp e LEFT JOIN dept d ON EXISTS (SELECT 1 FROM emp x WHERE x.dept = d.dept AND x.pay = e.pay AND x.id <> e.id);
----
ann | NULL
bob | dev
cy | ops
di | NULL
ed | NULL
flo | NULL

SELECT name, title
FROM emp e RIGHT JOIN dept d ON EXISTS (SELECT 1 FROM emp x WHERE x.dept = d.dept AND x.pay = e.pay AND x.id <> e.id);
----
bob | dev
cy | ops
NULL | law
