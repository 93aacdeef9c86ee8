-- Rows that are late, out of order or tied. Apache Flink 2.1.0 gave these results, except where a comment says otherwise.
CREATE TABLE t (id INT, k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND);

INSERT INTO t VALUES
  (1, 'a', 5, '2024-01-01 00:00:01'), (2, 'a', 3, '2024-01-01 00:00:04'), (3, 'b', 7, '2024-01-01 00:00:03'),
  (4, 'a', 9, '2024-01-01 00:00:04'), (5, 'a', 1, '2024-01-01 00:00:12'), (6, 'a', 6, '2024-01-01 00:00:10'),
  (7, 'b', 2, '2024-01-01 00:00:08'), (8, 'a', 8, '2024-01-01 00:00:07'), (9, 'c', 4, '2024-01-01 00:00:02'),
  (10, 'a', 2, '2024-01-01 00:00:04'), (11, 'b', 9, '2024-01-01 00:00:11.999'), (12, 'b', 1, '2024-01-01 00:00:09.999'),
  (13, 'a', 7, '2024-01-01 00:00:25'), (14, 'a', 4, '2024-01-01 00:00:11'), (15, 'b', 3, '2024-01-01 00:00:15'),
  (16, 'a', 5, '2024-01-01 00:00:23'), (17, 'b', 8, '2024-01-01 00:00:24'), (18, 'd', 6, '2024-01-01 00:00:19'),
  (19, 'a', 9, '2024-01-01 00:00:25'), (20, 'b', 5, '2024-01-01 00:00:41'), (21, 'a', 3, '2024-01-01 00:00:30'),
  (22, 'b', 6, '2024-01-01 00:00:40');

SET 'execution.runtime-mode' = 'streaming';
SET 'pipeline.auto-watermark-interval' = '0 ms';

-- Of rows with the same time, the last of a window is the last to arrive, and the first is the first.
SELECT id FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)
QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts DESC) = 1;
----
4
3
5
11
19
17
21
20

SELECT id FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)
QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts) = 1;
----
1
3
6
11
16
17
21
22

-- The first row of the key d comes behind the watermark, like that of c.
SELECT id FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1;
----
1
3

SELECT id FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1;
----
9
18
20
21

-- A bounded frame takes rows behind the watermark that an unbounded one drops.
SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM t;
----
1 | 5
3 | 7
2 | 8
4 | 17
9 | 4
8 | 20
7 | 9
12 | 10
6 | 23
11 | 12
5 | 15
15 | 13
18 | 6
16 | 12
17 | 20
13 | 13
19 | 21
21 | 19
22 | 17
20 | 19

SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts) FROM t;
----
1 | 5
3 | 7
2 | 17
4 | 17
11 | 16
5 | 18
17 | 24
13 | 34
19 | 34
22 | 30
20 | 35

SELECT id FROM t ORDER BY ts, v;
---- ordered
1
3
2
4
8
7
12
6
11
5
15
18
16
17
13
19
21
22
20

-- For the rows 2 and 4, which have the same time, Flink gives a LAG of 3 and a rank of 3.
SELECT * FROM (SELECT id, LAG(v) OVER w, RANK() OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY ts)) WHERE id IN (2, 4);
----
2 | 5 | 2
4 | 3 | 2

-- Flink drops the row 8, because a timer for cleaning up has fired after its time.
SELECT * FROM (SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '5' SECOND PRECEDING) FROM t)
WHERE id IN (8, 10);
----
8 | 20
