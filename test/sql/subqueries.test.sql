CREATE TABLE emp AS SELECT * FROM (VALUES
  (1, 'ann', 10, 50), (2, 'bob', 10, 30), (3, 'cy', 20, 30), (4, 'di', 20, NULL), (5, 'ed', NULL, 70), (6, 'flo', 40, 10)
) AS v (id, name, dept, pay);

CREATE TABLE dept AS SELECT * FROM (VALUES (10, 'ops', 40), (20, 'dev', 30), (30, 'law', NULL)) AS v (dept, title, cap);

SELECT title, (SELECT COUNT(*) FROM emp WHERE dept = d.dept), (SELECT MAX(pay) FROM emp WHERE dept = d.dept) FROM dept d;
----
dev | 2 | 30
law | 0 | NULL
ops | 2 | 50

SELECT id, (SELECT pay), (SELECT pay + 1 WHERE id > 1) FROM emp WHERE id < 3;
----
1 | 50 | NULL
2 | 30 | 31

SELECT (SELECT name FROM emp WHERE dept = d.dept) FROM dept d;
---- error
more than one row

-- IN, ANY and ALL have three values.
SELECT id, pay IN (SELECT cap FROM dept), pay NOT IN (SELECT cap FROM dept WHERE cap > 0), pay IN (SELECT cap FROM dept WHERE FALSE) FROM emp;
----
1 | NULL | TRUE | FALSE
2 | TRUE | FALSE | FALSE
3 | TRUE | FALSE | FALSE
4 | NULL | NULL | FALSE
5 | NULL | TRUE | FALSE
6 | NULL | TRUE | FALSE

SELECT id, pay > ALL (SELECT cap FROM dept), pay <= SOME (SELECT cap FROM dept WHERE cap > 0) FROM emp;
----
1 | NULL | FALSE
2 | FALSE | TRUE
3 | FALSE | TRUE
4 | NULL | NULL
5 | NULL | FALSE
6 | FALSE | TRUE

SELECT id, pay >= ALL (SELECT pay FROM emp x WHERE x.dept = e.dept), pay <> ALL (SELECT cap FROM dept WHERE dept = e.dept) FROM emp e;
----
1 | TRUE | TRUE
2 | FALSE | TRUE
3 | NULL | FALSE
4 | NULL | NULL
5 | TRUE | TRUE
6 | TRUE | TRUE

SELECT name FROM emp e WHERE NOT EXISTS (SELECT * FROM dept WHERE dept = e.dept) OR pay IN (SELECT cap FROM dept);
----
bob
cy
ed
flo

-- Rows compare field by field: a NULL matters only if the other fields leave the answer open.
SELECT id, (dept, pay) IN (SELECT dept, cap FROM dept), (dept, pay) NOT IN ((10, 50), (20, 30)) FROM emp;
----
1 | FALSE | FALSE
2 | FALSE | TRUE
3 | TRUE | FALSE
4 | NULL | NULL
5 | NULL | TRUE
6 | FALSE | TRUE

SELECT id, (dept, pay) < (20, 30), (dept, pay, id) >= (10, 30, 3), (dept, pay) <> (20, 30) FROM emp;
----
1 | TRUE | TRUE | TRUE
2 | TRUE | FALSE | TRUE
3 | FALSE | TRUE | FALSE
4 | NULL | TRUE | NULL
5 | NULL | NULL | TRUE
6 | FALSE | TRUE | TRUE

SELECT name FROM emp WHERE (dept, pay) = (SELECT dept, cap FROM dept WHERE title = 'dev');
----
cy

SELECT (1, NULL) IS NOT DISTINCT FROM (1, NULL), (1, 2) BETWEEN (1, 1) AND (2, 0), (1, 2) = NULL;
----
TRUE | TRUE | NULL

-- A subquery may read any enclosing query.
SELECT title FROM dept d WHERE EXISTS (
  SELECT 1 FROM emp e WHERE e.dept = d.dept AND EXISTS (SELECT 1 FROM emp x WHERE x.pay > d.cap AND x.id = e.id));
----
ops

SELECT title, (SELECT SUM(x) FROM (SELECT pay AS x FROM emp WHERE dept = d.dept UNION ALL SELECT d.cap)) FROM dept d;
----
dev | 60
law | NULL
ops | 120

SELECT title, (WITH mine AS (SELECT pay FROM emp WHERE dept = d.dept) SELECT COUNT(*) FROM mine a, mine b) FROM dept d;
----
dev | 4
law | 0
ops | 4

SELECT title, (SELECT COUNT(*) FROM emp GROUP BY d.dept) FROM dept d;
----
dev | 6
law | 6
ops | 6

SELECT title, (SELECT DISTINCT d.cap FROM emp ORDER BY d.cap) FROM dept d;
----
dev | 30
law | NULL
ops | 40

-- In every clause.
SELECT dept, (SELECT title FROM dept WHERE dept = e.dept), SUM((SELECT cap FROM dept WHERE dept = e.dept)) FROM emp e GROUP BY dept;
----
10 | ops | 80
20 | dev | 60
40 | NULL | NULL
NULL | NULL | NULL

SELECT dept FROM emp e GROUP BY dept HAVING MAX(pay) > (SELECT cap FROM dept WHERE dept = e.dept);
----
10

SELECT dept FROM emp GROUP BY dept HAVING SUM(pay) IN (SELECT cap FROM dept);
----
20

SELECT (SELECT title FROM dept WHERE dept = e.dept) AS t, COUNT(*) FROM emp e GROUP BY t;
----
dev | 2
NULL | 2
ops | 2

SELECT name FROM emp e ORDER BY (SELECT cap FROM dept WHERE dept = e.dept) DESC, id;
---- ordered
ann
bob
cy
di
ed
flo

SELECT id, SUM(id) OVER (), SUM((SELECT cap FROM dept WHERE dept = e.dept)) OVER (), RANK() OVER (ORDER BY id) IN (SELECT 2) FROM emp e;
----
1 | 21 | 140 | FALSE
2 | 21 | 140 | TRUE
3 | 21 | 140 | FALSE
4 | 21 | 140 | FALSE
5 | 21 | 140 | FALSE
6 | 21 | 140 | FALSE

VALUES ((SELECT MAX(pay) FROM emp), 'most'), (0, 'none');
----
0 | none
70 | most

-- An aggregate that reads only the columns of an enclosing query belongs to that query.
SELECT dept FROM emp e GROUP BY dept HAVING EXISTS (SELECT 1 FROM dept WHERE cap = SUM(e.pay));
----
20

SELECT (SELECT MAX(e.pay)) FROM emp e;
----
70
