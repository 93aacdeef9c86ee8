-- What the syntax of streams means in a batch.
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts);
INSERT INTO t VALUES (1, '2024-01-01 00:00:00'), (2, '2024-01-02 00:00:00');
CREATE TABLE names AS SELECT * FROM (VALUES (1, 'one')) AS v (k, name);

SELECT t.k, name FROM t LEFT JOIN names FOR SYSTEM_TIME AS OF t.pt AS n ON t.k = n.k;
----
1 | one
2 | NULL

SELECT 1 FROM t JOIN t FOR SYSTEM_TIME AS OF t.ts AS r ON t.k = r.k;
---- error
only runs as a stream

CREATE TABLE a (n BIGINT);
CREATE TABLE b (name STRING);

EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT COUNT(*) FROM t; INSERT INTO b SELECT name FROM t JOIN names USING (k); END;

BEGIN STATEMENT SET; INSERT INTO a SELECT CASE WHEN k = 2 THEN 7 END FROM t; INSERT INTO a SELECT COUNT(*) FROM a; END;

SELECT n FROM a;
----
2
NULL
7
1

SELECT name FROM b;
----
one
