CREATE FUNCTION squares AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE FUNCTION plain AS 'fixtures/functions.mjs#plainSquares' LANGUAGE JAVASCRIPT;
CREATE FUNCTION methods AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE TABLE t (k STRING, n INT, s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
INSERT INTO t VALUES ('a', 1, 0), ('a', 2, 1), ('a', 2, 2), ('b', 3, 3), ('c', NULL, 4);

-- A group without a value is NULL.
SELECT k, squares(n), squares(DISTINCT n), squares(n) FILTER (WHERE n > 1) FROM t GROUP BY 1;
----
a | 9 | 5 | 8
b | 9 | 9 | 9
c | NULL | NULL | NULL

SELECT k, squares(n) FROM t WHERE n > 9 GROUP BY ROLLUP (k);
----
NULL | NULL

SELECT s, (SELECT squares(n) FROM t AS earlier WHERE earlier.s = t.s - 3) FROM t WHERE s > 1;
----
2 | NULL
3 | 1
4 | 4

SELECT s, squares(n) OVER w, plain(n) OVER w FROM t WINDOW w AS (ORDER BY ts ROWS 1 PRECEDING);
----
0 | 1 | 1
1 | 5 | 5
2 | 8 | 8
3 | 13 | 13
4 | 9 | 9

CREATE FUNCTION forgetful AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT forgetful(n) FROM t;
---- error
Function 'forgetful' must return the state from 'add'.

SET 'execution.runtime-mode' = 'streaming';
SELECT k, squares(n), plain(DISTINCT n), squares(n) FILTER (WHERE n > 1) FROM t GROUP BY k;
----
a | 9 | 5 | 8
b | 9 | 9 | 9
c | NULL | NULL | NULL

-- Without `retract`, the rows are kept and replayed.
SELECT s, squares(n) OVER w, plain(n) OVER w, methods(n) OVER w FROM t WINDOW w AS (ORDER BY ts ROWS 2 PRECEDING);
----
0 | 1 | 1 | add
1 | 5 | 5 | add
2 | 9 | 9 | add
3 | 17 | 17 | add retract
4 | 13 | 13 | add retract

CREATE TABLE changes (k STRING, n INT) WITH ('connector' = 'filesystem', 'path' = 'fixtures/changes.jsonl', 'format' = 'debezium-json');
SELECT k, squares(n), plain(n) FROM changes GROUP BY k;
----
a | 26 | 26

-- So they are without `merge`.
SELECT SECOND(window_start), squares(n), plain(n), methods(n)
FROM TABLE(HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '4' SECOND)) GROUP BY window_start, window_end;
----
58 | 5 | 5 | add
0 | 18 | 18 | add merge
2 | 13 | 13 | add
4 | NULL | NULL | NULL

SELECT k, squares(n), plain(n)
FROM TABLE(SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND)) GROUP BY k, window_start, window_end;
----
a | 9 | 9
b | 9 | 9
c | NULL | NULL

SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES squares(A.n) AS total AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A+ B) DEFINE A AS k = 'a', B AS k = 'b');
----
9

CREATE FUNCTION unstorable AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT unstorable(n) FROM t;
---- error
Function 'unstorable' has a state that cannot be stored
