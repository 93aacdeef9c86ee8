CREATE TABLE emp AS SELECT * FROM (VALUES
  (1, 'ann', 10, 50), (2, 'bob', 10, 30), (3, 'cy', 20, 30), (4, 'di', 20, NULL), (5, 'ed', NULL, 70), (6, 'flo', 40, 10)
) AS v (id, name, dept, pay);

SELECT name FROM emp ORDER BY pay DESC NULLS FIRST, id DESC LIMIT 3 OFFSET 1;
---- ordered
ed
ann
cy

SELECT -id AS id FROM emp ORDER BY id FETCH FIRST ROW ONLY;
---- ordered
-6

SELECT -id AS id FROM emp ORDER BY emp.id OFFSET 4 ROWS;
---- ordered
-5
-6

SELECT *, pay - id * 10 AS rest FROM emp ORDER BY -rest, 1 LIMIT 1 + 1;
---- ordered
4 | di | 20 | NULL | NULL
1 | ann | 10 | 50 | 40

SELECT DISTINCT dept / 10 FROM emp ORDER BY -(dept / 10) NULLS LAST;
---- ordered
4
2
1
NULL

SELECT SUM(pay) AS pay FROM emp GROUP BY dept ORDER BY MAX(pay);
---- ordered
10
30
80
70

(SELECT id FROM emp ORDER BY id DESC LIMIT 2) UNION ALL (SELECT id FROM emp ORDER BY id LIMIT 1) ORDER BY -id;
---- ordered
6
5
1

VALUES (1, 'b'), (2, 'a') ORDER BY 2;
---- ordered
2 | a
1 | b

TABLE emp ORDER BY name DESC LIMIT 1;
---- ordered
6 | flo | 40 | 10

SELECT id FROM emp LIMIT 0;
----

-- An alias stands for one value, even if its expression is random.
SELECT COUNT(*) FROM (SELECT RAND() AS r FROM emp, emp b, emp c QUALIFY r < 0.5) WHERE r >= 0.5;
----
0

-- INTERSECT binds tighter than UNION and EXCEPT.
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3;
----
1

SELECT pay FROM emp EXCEPT ALL SELECT 30 EXCEPT ALL SELECT NULL;
----
10
30
50
70

SELECT pay FROM emp EXCEPT SELECT 30 EXCEPT SELECT 50.0 EXCEPT SELECT NULL;
----
10.0
70.0

SELECT 1 UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2;
----
1
2
2

SELECT id, id, name FROM emp WHERE id = 1 UNION ALL SELECT 2.5, CAST(2 AS BIGINT), NULL;
---- types
DECIMAL(11, 1) | BIGINT | VARCHAR(3)
1.0 | 1 | ann
2.5 | 2 | NULL
