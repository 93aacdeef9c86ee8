CREATE TABLE t (id INT, tags ARRAY<STRING>, items ARRAY<ROW<sku STRING, qty INT>>, attrs MAP<STRING, INT>);

INSERT INTO t VALUES (1, ARRAY['a', 'b'], ARRAY[ROW('x', 2), ROW('y', 3)], MAP['k', 7]), (2, NULL, NULL, NULL);

SELECT id, tag FROM t, UNNEST(tags) AS tag;
----
1 | a
1 | b

SELECT id, u.* FROM t LEFT JOIN UNNEST(items) WITH ORDINALITY AS u ON TRUE;
----
1 | x | 2 | 1
1 | y | 3 | 2
2 | NULL | NULL | NULL

SELECT id, sku FROM t LEFT JOIN UNNEST(items) ON qty > 2;
----
1 | y
2 | NULL

SELECT id, sku FROM t JOIN UNNEST(items) ON qty < 3;
----
1 | x

SELECT `KEY`, `VALUE` FROM t CROSS JOIN UNNEST(attrs);
----
k | 7

SELECT sku, SUM(qty) FROM t, UNNEST(items), UNNEST(tags) GROUP BY sku;
----
x | 4
y | 6

SELECT * FROM UNNEST(ARRAY[5, NULL]) WITH ORDINALITY;
----
5 | 1
NULL | 2

SELECT id, (SELECT SUM(qty) FROM UNNEST(items)), 'b' IN (SELECT * FROM UNNEST(tags)) FROM t;
----
1 | 5 | TRUE
2 | NULL | FALSE

SELECT * FROM UNNEST((SELECT tags FROM t WHERE id = 1));
----
a
b

-- A multiset gives each element as often as it holds it.
SELECT x FROM (SELECT COLLECT(n) AS bag FROM (VALUES (1), (1), (2)) AS v (n)), UNNEST(bag) AS x;
----
1
1
2
