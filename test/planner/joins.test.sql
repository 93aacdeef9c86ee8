CREATE TABLE a (k INT, x STRING);
INSERT INTO a VALUES (1, 'a1'), (2, 'a2');
INSERT INTO a VALUES (NULL, 'a0');
CREATE TABLE b (k BIGINT, y STRING);
INSERT INTO b VALUES (2, 'b2'), (3, 'b3');
INSERT INTO b VALUES (NULL, 'b0');

-- ON decides what matches, and never drops a preserved row.
SELECT x, y FROM a LEFT JOIN b ON a.k = b.k AND a.k > 2;
----
a0 | NULL
a1 | NULL
a2 | NULL

SELECT x, y FROM a FULL JOIN b ON a.k = b.k AND y <> 'b2' WHERE COALESCE(a.k, b.k) = 2;
----
a2 | NULL
NULL | b2

SELECT x, y FROM a FULL JOIN b ON a.k > b.k - 1;
----
a0 | NULL
a1 | NULL
a2 | b2
NULL | b0
NULL | b3

SELECT x FROM a LEFT JOIN b ON a.k = b.k WHERE y IS NULL OR a.k = 5;
----
a0
a1

-- What is computed on the padded side is padded too.
SELECT x, c FROM a LEFT JOIN (SELECT k, COALESCE(y, '?') || '!' AS c, 1 AS one FROM b) AS t ON a.k = t.k WHERE one IS NULL;
----
a0 | NULL
a1 | NULL

-- Padded rows are in the task of the other side's key, so they must be brought together again.
SET 'table.optimizer.join.broadcast-threshold' = '-1';
SELECT b.k, COUNT(*) FROM a LEFT JOIN b ON a.k = b.k GROUP BY b.k;
----
2 | 1
NULL | 2

SELECT a.k, COUNT(*) FROM a FULL JOIN b ON a.k = b.k GROUP BY a.k;
----
1 | 1
2 | 1
NULL | 3

-- Keys of different scales and units meet in one task.
SELECT x, d FROM a JOIN (SELECT CAST(k AS DECIMAL(9, 2)) AS d FROM b) ON k = d;
----
a2 | 2.00

CREATE TABLE moments AS SELECT CAST(t AS TIMESTAMP(3)) AS ms, CAST(t AS TIMESTAMP(9)) AS ns
FROM (VALUES ('2024-01-01 00:00:00.001'), ('2024-01-01 00:00:00.002000001')) AS v (t);
SELECT p.ms FROM moments AS p JOIN moments AS q ON p.ms = q.ns;
----
2024-01-01 00:00:00.001

RESET 'table.optimizer.join.broadcast-threshold';

-- Set operations take NULLs to be equal, and with ALL they count.
SELECT k FROM (SELECT k FROM a UNION ALL SELECT k FROM a) EXCEPT ALL SELECT k FROM b;
----
1
1
2
NULL

SELECT k FROM (SELECT k FROM a UNION ALL SELECT k FROM a) INTERSECT ALL SELECT k FROM b;
----
2
NULL

-- No DECIMAL holds both keys, and one that overflows must not pass for a NULL.
CREATE TABLE whole AS SELECT CAST('1e37' AS DECIMAL(38, 0)) AS x;
CREATE TABLE fine AS SELECT CAST(NULL AS DECIMAL(38, 10)) AS y;
SELECT COUNT(*), (SELECT MAX((SELECT COUNT(*) FROM whole WHERE x IS NOT DISTINCT FROM y)) FROM fine)
FROM whole JOIN fine ON x IS NOT DISTINCT FROM y;
----
0 | 0
