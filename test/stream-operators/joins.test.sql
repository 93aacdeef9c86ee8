-- `=` does not hold between NaNs, though they are stored under one key.
CREATE TABLE t (x DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
INSERT INTO t VALUES (CAST('NaN' AS DOUBLE), '2024-01-01 00:00:00'), (1, '2024-01-01 00:00:01');
CREATE VIEW windows AS SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR);
SET 'execution.runtime-mode' = 'streaming';

SELECT a.x FROM t a JOIN t b ON a.x = b.x;
----
1.0

SELECT x FROM t WHERE x NOT IN (SELECT x FROM t);
----
NaN

SELECT a.x, b.x FROM t a LEFT JOIN t b ON a.x = b.x AND a.ts BETWEEN b.ts AND b.ts + INTERVAL '1' HOUR;
----
NaN | NULL
1.0 | 1.0

SELECT a.x FROM windows a JOIN windows b ON a.x = b.x AND a.window_start = b.window_start AND a.window_end = b.window_end;
----
1.0

SELECT a.x FROM t a JOIN t b ON a.x IS NOT DISTINCT FROM b.x;
----
NaN
1.0
