-- also spilling
CREATE TABLE emp AS SELECT * FROM (VALUES
  (1, 'ann', 10, 50), (2, 'bob', 10, 30), (3, 'cy', 20, 30), (4, 'di', 20, NULL), (5, 'ed', NULL, 70), (6, 'flo', 40, 10)
) AS v (id, name, dept, pay);

SELECT id, SUM(pay) OVER (), SUM(pay) OVER (ORDER BY pay), COUNT(*) OVER (PARTITION BY dept) FROM emp;
----
1 | 190 | 120 | 2
2 | 190 | 70 | 2
3 | 190 | 70 | 2
4 | 190 | NULL | 2
5 | 190 | 190 | 1
6 | 190 | 10 | 1

SELECT id, SUM(pay) OVER whole, SUM(pay) OVER sorted, SUM(pay) OVER (sorted ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING)
FROM emp WINDOW whole AS (PARTITION BY id % 2), sorted AS (whole ORDER BY id);
----
1 | 150 | 50 | 100
2 | 40 | 30 | 10
3 | 150 | 80 | 70
4 | 40 | 30 | 10
5 | 150 | 150 | NULL
6 | 40 | 40 | NULL

SELECT id, COUNT(DISTINCT pay) OVER (ORDER BY id), COUNT(*) FILTER (WHERE pay > 20) OVER (ORDER BY id) FROM emp;
----
1 | 1 | 1
2 | 2 | 2
3 | 2 | 3
4 | 2 | 3
5 | 3 | 4
6 | 4 | 4

-- A RANGE frame measures in the sort key, in the direction of the sort.
SELECT id,
  SUM(id) OVER (ORDER BY pay RANGE 20 PRECEDING),
  SUM(id) OVER (ORDER BY pay DESC RANGE BETWEEN 20 PRECEDING AND 1 PRECEDING),
  SUM(id) OVER (ORDER BY pay NULLS LAST RANGE BETWEEN CURRENT ROW AND 19.5 FOLLOWING)
FROM emp;
----
1 | 6 | 5 | 1
2 | 11 | 1 | 5
3 | 11 | 1 | 5
4 | 4 | 4 | 4
5 | 6 | NULL | 5
6 | 6 | 5 | 6

SELECT d, COUNT(*) OVER (ORDER BY d RANGE INTERVAL '36' HOUR PRECEDING), COUNT(*) OVER (ORDER BY d RANGE INTERVAL '1' MONTH PRECEDING)
FROM (VALUES (DATE '2024-01-01'), (DATE '2024-01-02'), (DATE '2024-01-04'), (DATE '2024-02-02')) AS v (d);
----
2024-01-01 | 1 | 1
2024-01-02 | 2 | 2
2024-01-04 | 1 | 3
2024-02-02 | 1 | 3

-- The limit of a frame does not wrap around.
SELECT n, COUNT(*) OVER (ORDER BY n RANGE BETWEEN CURRENT ROW AND 5 FOLLOWING) FROM (VALUES (2147483646), (2147483647)) AS v (n);
----
2147483646 | 2
2147483647 | 1

-- Windows see the groups.
SELECT dept, RANK() OVER (ORDER BY SUM(pay) DESC), SUM(COUNT(*)) OVER (ORDER BY dept) FROM emp GROUP BY dept HAVING dept > 0;
----
10 | 1 | 2
20 | 2 | 4
40 | 3 | 5

SELECT name, ROW_NUMBER() OVER (PARTITION BY dept ORDER BY pay DESC) AS place FROM emp QUALIFY place = 1;
----
ann | 1
cy | 1
ed | 1
flo | 1

SELECT DISTINCT dept FROM emp QUALIFY COUNT(*) OVER (PARTITION BY dept) > 1;
----
10
20

SELECT id, ROW_NUMBER() OVER (ORDER BY id) AS n FROM emp QUALIFY SUM(n) OVER (ORDER BY id) = 6;
----
3 | 3

-- In QUALIFY, as in ORDER BY, an alias wins over a column.
SELECT -id AS id FROM emp QUALIFY ROW_NUMBER() OVER (ORDER BY id) = 1;
----
-6

SELECT name FROM emp ORDER BY MAX(pay) OVER (PARTITION BY dept), id;
---- ordered
flo
cy
di
ann
bob
ed

-- A frame does not wrap around at midnight.
SELECT at_time, COUNT(*) OVER (ORDER BY at_time RANGE BETWEEN INTERVAL '2' HOUR PRECEDING AND INTERVAL '1' HOUR FOLLOWING)
FROM (VALUES (TIME '00:10:00'), (TIME '01:30:00'), (TIME '23:30:00')) AS v (at_time);
----
00:10:00 | 1
01:30:00 | 2
23:30:00 | 1

-- Filling gaps from the next value, and from the last one that is at most a row away.
SELECT id, FIRST_VALUE(x) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING),
  LAST_VALUE(x) OVER (ORDER BY id ROWS 1 PRECEDING)
FROM (VALUES (1, 10), (2, NULL), (3, NULL), (4, 40), (5, 50), (6, NULL)) AS v (id, x);
----
1 | 10 | 10
2 | 40 | 10
3 | 40 | NULL
4 | 40 | 40
5 | 50 | 50
6 | NULL | 50
