SET 'execution.batch-shuffle-mode' = 'ALL_EXCHANGES_PIPELINED';
CREATE TABLE t (n INT, g INT);
INSERT INTO t VALUES (5, 1), (1, 2);
INSERT INTO t VALUES (4, 1), (2, 2);
INSERT INTO t VALUES (6, 1), (3, 1);

-- Filters, projections and limits keep the order of the table.
SELECT n * 10 FROM t WHERE n > 1 LIMIT 3 OFFSET 1;
---- ordered
40
20
60

-- They also keep the order of a sort.
SELECT -n FROM (SELECT n FROM t ORDER BY n DESC LIMIT 5) WHERE n <> 4 LIMIT 3 OFFSET 1;
---- ordered
-5
-3
-2

SELECT n FROM (SELECT n FROM t ORDER BY n LIMIT 3 OFFSET 1) LIMIT 5 OFFSET 2;
----
4

SELECT n FROM t ORDER BY n LIMIT 0;
----

-- A Top-N on RANK keeps ties, from whichever tasks they come.
SELECT n FROM (SELECT n, RANK() OVER (ORDER BY g) AS r FROM t) WHERE r <= 2;
----
3
4
5
6

SELECT g, n FROM (SELECT g, n, ROW_NUMBER() OVER (PARTITION BY g ORDER BY n) AS r FROM t) WHERE r = 2 AND n > 2;
----
1 | 4
