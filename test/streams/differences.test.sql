-- Where a stream's final table differs from the batch answer, by design.
CREATE TABLE t (n INT, ts TIMESTAMP(3), arrived AS PROCTIME(), WATERMARK FOR ts AS ts);

INSERT INTO t VALUES (1, '2024-01-01 00:00:05'), (2, '2024-01-01 00:00:25'), (4, '2024-01-01 00:00:03');

CREATE VIEW windows AS
SELECT SECOND(window_end) AS ending, SUM(n) AS total
FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end;

-- Bounded tables of inserts run as a batch unless streaming is asked for. A batch has no late rows.
SELECT * FROM windows;
----
10 | 5
30 | 2

SELECT COUNT(*), SUM(n) FROM t WHERE n > 9;
----
0 | NULL

-- A batch has one clock reading, so all rows share a window of processing time.
SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(arrived), INTERVAL '0.001' SECOND) GROUP BY window_start, window_end;
----
3

SELECT FIRST_VALUE(n), LAST_VALUE(n) FROM (SELECT n FROM t ORDER BY ts LIMIT 3);
----
4 | 2

SET 'execution.runtime-mode' = 'streaming';
SET 'pipeline.auto-watermark-interval' = '0 ms';

-- A stream drops late rows from windows, and says so.
SELECT * FROM windows;
----
10 | 1
30 | 2
---- warning
Late rows

SELECT SUM(n) FROM t;
----
7

-- An aggregate over no rows gives none.
SELECT COUNT(*), SUM(n) FROM t WHERE n > 9;
----

-- How rows fall into windows of processing time depends on the clock, but each is in exactly one.
SELECT SUM(total) FROM (
  SELECT SUM(n) AS total FROM TUMBLE(TABLE t, DESCRIPTOR(arrived), INTERVAL '0.001' SECOND)
  GROUP BY window_start, window_end
);
----
7

-- What depends on order follows the order of arrival.
SELECT FIRST_VALUE(n), LAST_VALUE(n) FROM t;
----
1 | 4

SELECT n FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY arrived DESC) = 1;
----
4

-- The final table of a Top-N is sorted as a batch's is, whatever the order of its changes.
SELECT k AS name, SUM(n) AS total FROM (VALUES ('a', 1), ('c', 3), ('b', 5), ('d', NULL), ('e', 3), ('a', 0)) AS v (k, n)
GROUP BY k ORDER BY total DESC NULLS FIRST, k DESC LIMIT 4;
---- ordered
d | NULL
b | 5
e | 3
c | 3
