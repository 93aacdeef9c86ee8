-- also spilling
-- The order of a map's entries means nothing, wherever maps are compared.
CREATE TABLE t AS SELECT * FROM (VALUES (1, MAP['a', 1, 'b', 2]), (2, MAP['b', 2, 'a', 1]), (3, MAP['a', 2, 'b', 1])) AS v (id, m);

SET 'parallelism.default' = '3';

SET 'table.optimizer.join.broadcast-threshold' = '-1';

SELECT COUNT(*), SUM(id) FROM t GROUP BY m;
----
2 | 3
1 | 3

SELECT COUNT(*) FROM (SELECT DISTINCT ROW(1, ARRAY[m]) FROM t);
----
2

SELECT COUNT(DISTINCT m), APPROX_COUNT_DISTINCT(m), CARDINALITY(COLLECT(m)) FROM t;
----
2 | 2 | 2

SELECT a.id, b.id FROM t a JOIN t b ON a.m = b.m AND a.id < b.id;
----
1 | 2

SELECT COUNT(*) FROM (SELECT m FROM t WHERE id = 1 EXCEPT SELECT m FROM t WHERE id = 2);
----
0

SELECT id, COUNT(*) OVER (PARTITION BY m), COUNT(DISTINCT m) OVER () FROM t;
----
1 | 2 | 2
2 | 2 | 2
3 | 1 | 2

SELECT COUNT(*) FROM (SELECT COLLECT(x) AS c FROM (VALUES (1, 'a'), (1, 'b'), (2, 'b'), (2, 'a')) AS v (g, x) GROUP BY g) GROUP BY c;
----
2

SELECT ARRAY_POSITION(ms, m), CARDINALITY(ARRAY_REMOVE(ms, m)), CARDINALITY(ARRAY_UNION(ms, ARRAY[m])),
  CARDINALITY(ARRAY_EXCEPT(ms, ARRAY[m])), CARDINALITY(ARRAY_DISTINCT(ARRAY_APPEND(ms, m)))
FROM t, (SELECT ARRAY[MAP['a', 1, 'b', 2]] AS ms) WHERE id = 2;
----
1 | 0 | 1 | 0 | 1

-- Half of a surrogate pair still equals itself.
SELECT COUNT(*) FROM t GROUP BY JSON_VALUE('["\ud83d", ' || CAST(id AS STRING) || ']', '$[0]');
----
3

RESET;

SELECT COUNT(*) FROM t a JOIN t b
ON JSON_VALUE('["\ud83d", ' || CAST(a.id AS STRING) || ']', '$[0]') = JSON_VALUE('["\ud83d", ' || CAST(b.id AS STRING) || ']', '$[0]');
----
9
