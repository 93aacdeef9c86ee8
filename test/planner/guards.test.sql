-- No rewrite may make a query fail on a row that it had excluded.
CREATE TABLE cells (kind INT, txt STRING, n INT);
INSERT INTO cells VALUES (1, '10', 5), (1, '20', 2);
INSERT INTO cells VALUES (2, 'text', 0);
CREATE TABLE kinds AS SELECT * FROM (VALUES (1, 'number'), (2, 'word')) AS v (id, name);
CREATE TABLE wanted AS SELECT * FROM (VALUES (10), (30)) AS v (amount);

SELECT txt FROM cells WHERE n <> 0 AND 10 / n = 2;
----
10

SELECT txt FROM (SELECT * FROM cells WHERE kind = 1) WHERE CAST(txt AS INT) > 15;
----
20

SELECT txt FROM cells, kinds WHERE kind = id AND name = 'number' AND CAST(txt AS INT) > 15;
----
20

SELECT txt FROM cells, wanted, kinds WHERE kind = id AND name = 'number' AND CAST(txt AS INT) = amount;
----
10

SELECT txt, amount FROM cells LEFT JOIN wanted ON kind = 1 AND CAST(txt AS INT) = amount;
----
10 | 10
20 | NULL
text | NULL

SELECT txt FROM cells WHERE kind IN (SELECT id FROM kinds WHERE name = 'number') AND 10 / n = 5;
----
20

SELECT txt FROM cells WHERE kind = 1 AND CAST(txt AS INT) IN (SELECT amount FROM wanted);
----
10

SELECT txt FROM cells WHERE kind = 1 AND CAST(txt AS INT) NOT IN (SELECT amount FROM wanted);
----
20

SELECT txt FROM cells WHERE (n > 0 AND 10 / n > 1 AND kind = 1) OR (n < 0 AND 10 / n > 1);
----
10
20

SELECT (SELECT SUM(CAST(txt AS INT)) FROM cells WHERE kind = id) FROM kinds WHERE name = 'number';
----
30

SELECT txt FROM cells WHERE n <> 0 AND EXISTS (SELECT * FROM wanted WHERE amount / n = 2);
----
10

SELECT kind FROM cells GROUP BY kind HAVING SUM(n) > 0 AND 2 / (kind - 2) < 0;
----
1

SELECT CASE WHEN n > 100 THEN 1 / 0 ELSE n END FROM cells WHERE kind = 2;
----
0

SELECT CASE WHEN n < 100 THEN 1 / 0 ELSE n END FROM cells;
---- error
Division by zero

-- A volatile column has one value, however often it is read.
SELECT COUNT(*) FROM (SELECT RAND() AS x FROM cells AS p, cells AS q, cells AS r) WHERE x < 0.5 OR x >= 0.5;
----
27

-- What guards a value guards a subquery too.
SELECT n, CASE WHEN n <> 0 THEN (SELECT SUM(amount / n) FROM wanted) END FROM cells;
----
5 | 8
2 | 20
0 | NULL

SELECT n, IF(n = 0, -1, (SELECT SUM(amount) / n FROM wanted)) FROM cells;
----
5 | 8
2 | 20
0 | -1

SELECT n FROM cells WHERE n = 0 OR EXISTS (SELECT * FROM wanted WHERE amount / n = 15);
----
2
0

SELECT n, n <> 0 AND 50 / n IN (SELECT amount FROM wanted) FROM cells;
----
5 | TRUE
2 | FALSE
0 | FALSE

SELECT name, COALESCE(NULLIF(id, 1), (SELECT SUM(CAST(txt AS INT)) FROM cells WHERE kind = id)) FROM kinds;
----
number | 30
word | 2

-- The guard may be a subquery, and may protect against a second row.
SELECT id, CASE WHEN (SELECT COUNT(*) FROM cells WHERE kind = id) = 1 THEN (SELECT txt FROM cells WHERE kind = id) END
FROM kinds;
----
1 | NULL
2 | text

-- It may read a query further out.
SELECT n, (SELECT MAX(CASE WHEN n <> 0 THEN (SELECT SUM(amount / n) FROM wanted) ELSE id END) FROM kinds) FROM cells;
----
5 | 8
2 | 20
0 | 2

SELECT SUM((SELECT SUM(amount / n) FROM wanted)) FILTER (WHERE n <> 0) FROM cells;
----
28

SELECT CASE WHEN n < 100 THEN (SELECT SUM(amount / n) FROM wanted) END FROM cells;
---- error
Division by zero

SELECT CASE WHEN n <> 0 THEN (SELECT SUM(amount / n) FROM wanted) END AS total, COUNT(*) FROM cells GROUP BY total;
----
8 | 1
20 | 1
NULL | 1

SELECT DISTINCT SUM(10 / n) FILTER (WHERE n <> 0) OVER () FROM cells;
----
7

-- A WHERE guards a subquery even over rows that can be neither shared nor copied.
SELECT id, (
  SELECT MAX((SELECT SUM(amount / n) FROM wanted))
  FROM (SELECT n FROM cells WHERE kind = id ORDER BY n LIMIT 5)
  WHERE n <> 0
) FROM kinds;
----
1 | 20
2 | NULL

-- A guard that can fail is not tested ahead of what guards it in turn.
SELECT CASE WHEN 10 / n > 2 THEN name END
FROM (SELECT n, (SELECT name FROM kinds WHERE id = kind) AS name FROM cells ORDER BY n DESC LIMIT 2);
----
NULL
number
