CREATE TABLE t (
  k STRING, v INT, big BIGINT, ts TIMESTAMP(3),
  pt AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '1' DAY
);

INSERT INTO t VALUES
  ('a', 1, 9223372036854775807, '2024-01-01 00:00:01'),
  ('a', 4, -9223372036854775807, '2024-01-01 00:00:08'),
  ('a', 2, 9007199254740993, '2024-01-01 00:00:03'),
  ('b', NULL, 5, '2024-01-01 00:00:03'),
  ('a', 2, NULL, '2024-01-01 00:00:03');

SET 'execution.runtime-mode' = 'streaming';

-- Exact beyond a double, with literals and filters as arguments.
SELECT k, SUM(big), MAX(big), SUM(2), COUNT(DISTINCT v) FILTER (WHERE v > 1), LISTAGG(CAST(v AS STRING), '+')
FROM t GROUP BY k;
----
a | 9007199254740993 | 9223372036854775807 | 8 | 2 | 1+4+2+2
b | 5 | 5 | 2 | 0 | NULL

-- Functions without a state of their own, under retraction.
SELECT PERCENTILE(n, 0.5), VAR_POP(CAST(n AS DOUBLE)), CARDINALITY(COLLECT(n)), JSON_OBJECTAGG(k VALUE n)
FROM (SELECT k, COUNT(*) AS n FROM t GROUP BY k);
----
2.5 | 2.25 | 2 | {"a":4,"b":1}

-- The size is no multiple of the slide.
SELECT CAST(window_start AS STRING), COUNT(*), SUM(v)
FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '3' SECOND, INTERVAL '5' SECOND)
GROUP BY window_start, window_end;
----
2023-12-31 23:59:57.000 | 1 | 1
2024-01-01 00:00:00.000 | 4 | 5
2024-01-01 00:00:03.000 | 3 | 4
2024-01-01 00:00:06.000 | 1 | 4

-- All keys share the sessions, and are then grouped.
SELECT k, SECOND(window_start), SECOND(window_end), COUNT(*)
FROM SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '2' SECOND)
GROUP BY k, window_start, window_end;
----
a | 1 | 5 | 3
b | 1 | 5 | 1
a | 8 | 10 | 1

SELECT k, v, SECOND(window_start), SECOND(window_end)
FROM SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND);
----
a | 1 | 1 | 5
a | 2 | 1 | 5
a | 2 | 1 | 5
a | 4 | 8 | 10
b | NULL | 3 | 5

SELECT v, SUM(v) OVER w, MIN(v) OVER w, COUNT(DISTINCT v) OVER w
FROM t WHERE k = 'a'
WINDOW w AS (ORDER BY ts RANGE INTERVAL '5' SECOND PRECEDING);
----
1 | 1 | 1 | 1
2 | 5 | 1 | 2
2 | 5 | 1 | 2
4 | 8 | 2 | 2

SELECT v, SUM(v) OVER (PARTITION BY k ORDER BY pt RANGE INTERVAL '1' HOUR PRECEDING) FROM t;
----
1 | 1
4 | 5
2 | 7
2 | 9
NULL | NULL

-- The end of the input closes windows of processing time too.
SELECT k, SUM(n)
FROM (SELECT k, COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(pt), INTERVAL '1' HOUR) GROUP BY k, window_start, window_end)
GROUP BY k;
----
a | 4
b | 1

SELECT LAG(v, 1 - v) OVER (ORDER BY ts) FROM t;
---- error
LAG cannot have a negative offset

-- The order of a map's entries means nothing.
SELECT COUNT(*) FROM (VALUES (MAP['a', 1, 'b', 2]), (MAP['b', 2, 'a', 1]), (MAP['a', 2, 'b', 1])) AS t (m) GROUP BY m;
----
1
2
