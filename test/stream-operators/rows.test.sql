CREATE TABLE t (id INT, k STRING, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '1' DAY);
CREATE TABLE u (n BIGINT, d DECIMAL(20, 2), tags ARRAY<STRING>);

INSERT INTO t VALUES
  (1, 'a', 1, '2024-01-01 00:00:01'),
  (4, 'a', 4, '2024-01-01 00:00:08'),
  (2, 'a', 2, '2024-01-01 00:00:03'),
  (5, 'b', NULL, '2024-01-01 00:00:03'),
  (3, 'a', 2, '2024-01-01 00:00:04');

INSERT INTO u VALUES (2, 4.00, ARRAY['x']), (NULL, 123456789012345678.25, ARRAY['y', NULL]);

SET 'execution.runtime-mode' = 'streaming';

-- Keys of different types, and wide and nested values in the state.
SELECT id, d, tags FROM t RIGHT JOIN u ON v = n;
----
2 | 4.00 | [x]
3 | 4.00 | [x]
NULL | 123456789012345678.25 | [y, NULL]

SELECT id FROM t JOIN u ON v = d;
----
4

-- Inputs without keys or columns.
SELECT COUNT(*) FROM t, u;
----
10

SELECT id FROM t JOIN u ON v IS NOT DISTINCT FROM n;
----
2
3
5

SELECT id, v IN (SELECT n FROM u), v NOT IN (SELECT n FROM u WHERE n > 0) FROM t WHERE id <> 3;
----
1 | NULL | TRUE
2 | TRUE | FALSE
4 | NULL | TRUE
5 | NULL | NULL

SELECT id, (SELECT d FROM u WHERE n = v) FROM t WHERE id < 3;
----
1 | NULL
2 | 4.00

SELECT (SELECT n FROM u) FROM t;
---- error
more than one row

SELECT v FROM t EXCEPT ALL SELECT CAST(n AS INT) FROM u;
----
1
2
4

SELECT v, n, r FROM (
  SELECT *, DENSE_RANK() OVER (ORDER BY n DESC) AS r FROM (SELECT v, COUNT(*) AS n FROM t GROUP BY v)
) WHERE r = 2;
----
1 | 1 | 2
4 | 1 | 2
NULL | 1 | 2

SELECT id FROM t ORDER BY id DESC LIMIT 2 OFFSET 1;
----
4
3

SELECT id FROM t ORDER BY ts, id DESC;
---- ordered
1
5
2
3
4

-- A filter on a key may move below the match, but not one on a measure.
SELECT m.k, m.rise FROM t AS source MATCH_RECOGNIZE (
  PARTITION BY k ORDER BY ts MEASURES B.v - A.v AS rise, A.id AS unread PATTERN (A B) DEFINE B AS B.v > A.v
) AS m WHERE k = 'a' AND rise > 1;
----
a | 2

-- MATCH_ROWTIME is a time attribute.
CREATE VIEW rises AS SELECT * FROM t MATCH_RECOGNIZE (
  PARTITION BY k ORDER BY ts MEASURES A.id AS id, MATCH_ROWTIME() AS ended PATTERN (A B) DEFINE B AS B.v >= A.v
);

SELECT SECOND(window_end), COUNT(*) FROM TUMBLE(TABLE rises, DESCRIPTOR(ended), INTERVAL '5' SECOND)
GROUP BY window_start, window_end;
----
5 | 2
10 | 1

SELECT x.id, y.id FROM rises x JOIN rises y ON x.id + 1 = y.id;
----
1 | 2
2 | 3

-- Two patterns that differ only in a condition are not taken for one.
SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES A.v AS v PATTERN (A) DEFINE A AS v = 1)
UNION ALL SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES A.v AS v PATTERN (A) DEFINE A AS v = 4);
----
1
4

SELECT n, seen IS NOT NULL FROM t MATCH_RECOGNIZE (
  ORDER BY pt MEASURES COUNT(*) AS n, MATCH_PROCTIME() AS seen AFTER MATCH SKIP PAST LAST ROW PATTERN (A+) DEFINE A AS id > 0
);
----
5 | TRUE

SET 'execution.runtime-mode' = 'batch';

SELECT * FROM rises;
---- error
MATCH_RECOGNIZE is not supported in batch mode
