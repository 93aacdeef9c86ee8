-- defaults only: the listings below show what is set.

SET 'paralelism.default' = '2';
---- error
Unknown option 'paralelism.default'. Did you mean 'parallelism.default'?
line 1, column 5

SET 'parallelism.default' = '0';
---- error
expected a whole number

SET '__proto__' = 'x';
---- error
Unknown option '__proto__'

RESET 'pipeline.nam';
---- error
Did you mean 'pipeline.name'?

SET 'table.local-time-zone' = 'Mars/Olympus';
---- error
Unknown time zone 'Mars/Olympus'

SET 'table.dml-sync' = 'true';
SET 'sql-client.execution.result-mode' = 'TABLEAU';
SET 'table.local-time-zone' = 'Asia/Tokyo';
SELECT TO_TIMESTAMP_LTZ(0, 3);
----
1970-01-01 09:00:00.000

-- RESET returns to what the connection started with.
RESET 'table.local-time-zone';
SET;
---- ordered
sql-client.execution.result-mode | TABLEAU
table.dml-sync | true
table.local-time-zone | UTC

SET 'execution.runtime-mode' = 'streaming';
SELECT 1;
----
1

RESET;
SET;
----
table.local-time-zone | UTC

-- A failed CREATE TABLE AS leaves no table, and nothing of its columns.
CREATE TABLE t AS SELECT 1 / a AS n FROM (VALUES (1), (0)) AS v (a);
---- error
by zero

SHOW TABLES;
----

CREATE TABLE t AS SELECT 'x' AS s, 2 AS n;
SELECT * FROM t;
----
x | 2

-- A failed INSERT or replacement changes nothing.
INSERT OVERWRITE t SELECT 'y', 1 / a FROM (VALUES (1), (0)) AS v (a);
---- error
by zero

CREATE OR REPLACE TABLE t AS SELECT 1 / a AS n FROM (VALUES (1), (0)) AS v (a);
---- error
by zero

-- Nor does EXPLAIN.
EXPLAIN INSERT INTO t VALUES ('z', 3);
SELECT * FROM t;
----
x | 2

-- A table may be replaced by a query that reads it.
CREATE OR REPLACE TABLE t AS SELECT n + 1 AS m FROM t;
SELECT * FROM t;
----
3

-- A dropped table's rows do not come back.
DROP TABLE t;
CREATE TABLE t (m INT);
SELECT COUNT(*) FROM t;
----
0

-- Flink's mini-batch options are accepted.
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '5 s';
SET 'table.exec.mini-batch.size' = '5000';
