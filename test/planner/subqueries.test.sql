-- also spilling
CREATE TABLE l (id INT, k INT, v INT);
INSERT INTO l VALUES (1, 1, 10), (2, 1, NULL);
INSERT INTO l VALUES (3, 2, 20), (4, 3, 30);
INSERT INTO l VALUES (5, NULL, 40);
CREATE TABLE r (k INT, w INT);
INSERT INTO r VALUES (1, 10), (1, 11);
INSERT INTO r VALUES (2, NULL), (2, 21);
INSERT INTO r VALUES (NULL, 40);

-- IN is TRUE with a match, NULL if only a NULL stands in the way, and FALSE over no rows, even for a NULL.
SELECT id, v IN (SELECT w FROM r WHERE r.k = l.k), v IN (SELECT w FROM r), v IN (SELECT w FROM r WHERE w > 99) FROM l;
----
1 | TRUE | TRUE | FALSE
2 | NULL | NULL | FALSE
3 | NULL | NULL | FALSE
4 | FALSE | NULL | FALSE
5 | FALSE | TRUE | FALSE

SELECT id FROM l WHERE v NOT IN (SELECT w FROM r);
----

SELECT id FROM l WHERE v NOT IN (SELECT w FROM r WHERE w IS NOT NULL);
----
3
4

SELECT id FROM l WHERE v NOT IN (SELECT w FROM r WHERE r.k = l.k);
----
4
5

-- Rows differ for certain if any one field does.
SELECT id, (k, v) IN (SELECT k, w FROM r) FROM l;
----
1 | TRUE
2 | NULL
3 | NULL
4 | FALSE
5 | NULL

SELECT id, v < ALL (SELECT w FROM r WHERE r.k = l.k), v <= ALL (SELECT w FROM r WHERE r.k = l.k), v > ANY (SELECT w FROM r) FROM l;
----
1 | FALSE | TRUE | NULL
2 | NULL | NULL | NULL
3 | NULL | NULL | TRUE
4 | TRUE | TRUE | TRUE
5 | TRUE | TRUE | TRUE

-- NaN is the greatest double, but nothing is less than it.
SELECT 1e0 < ANY (SELECT x FROM (VALUES (2e0), (CAST('NaN' AS DOUBLE))) AS t (x));
----
TRUE

-- An aggregate has a value for a row without a group, but HAVING and GROUP BY can take it away.
SELECT
  id,
  (SELECT COUNT(*) + 1 FROM r WHERE r.k = l.k),
  (SELECT COALESCE(SUM(w), -1) FROM r WHERE r.k = l.k),
  (SELECT COUNT(*) FROM r WHERE r.k = l.k HAVING COUNT(*) < 2),
  (SELECT COUNT(*) FROM r WHERE r.k = l.k GROUP BY r.k)
FROM l WHERE id > 2;
----
3 | 3 | 21 | NULL | 2
4 | 1 | -1 | 0 | NULL
5 | 1 | -1 | 0 | NULL

SELECT id FROM l WHERE (SELECT COUNT(w) FROM r WHERE r.k = l.k) = 0;
----
4
5

-- A NULL in the outer row is a value like any other to the subquery.
SELECT id, (SELECT COUNT(*) FROM r WHERE r.k < l.k OR l.k IS NULL) FROM l WHERE id > 1;
----
2 | 0
3 | 2
4 | 4
5 | 5

SELECT id, w FROM l LEFT JOIN LATERAL (SELECT w FROM r WHERE r.k <= l.k ORDER BY w DESC LIMIT 1 OFFSET 1) ON TRUE;
----
1 | 10
2 | 10
3 | 11
4 | 11
5 | NULL

SELECT id, w, n FROM l, LATERAL (SELECT w, ROW_NUMBER() OVER (ORDER BY w) AS n FROM r WHERE w > l.v);
----
1 | 11 | 1
1 | 21 | 2
1 | 40 | 3
3 | 21 | 1
3 | 40 | 2
4 | 40 | 1

SELECT id, x FROM l, LATERAL (SELECT w AS x FROM r WHERE r.k = l.k EXCEPT SELECT l.v) WHERE id < 4;
----
1 | 11
2 | 10
2 | 11
3 | NULL
3 | 21

-- Both sides of a full join may read the outer row.
SELECT id, (
  SELECT COUNT(*) FROM (SELECT w FROM r WHERE r.k = l.k) AS a FULL JOIN (SELECT w FROM r WHERE w <= l.v) AS b ON a.w = b.w
) FROM l;
----
1 | 2
2 | 2
3 | 4
4 | 3
5 | 4

-- The innermost query reads the outermost.
SELECT id FROM l WHERE EXISTS (
  SELECT * FROM r WHERE r.k = l.k AND r.w NOT IN (SELECT w FROM r AS s WHERE s.w <= l.v ORDER BY w LIMIT 2)
);
----
1
2
3

SELECT id, (SELECT SUM(x) FROM UNNEST(ARRAY[l.id, l.v]) AS u (x)) FROM l WHERE id < 3;
----
1 | 11
2 | 2

-- Too many rows are an error only for an outer row that asks for them.
SELECT id, (SELECT w FROM r WHERE r.k = l.k) FROM l WHERE id > 3;
----
4 | NULL
5 | NULL

SELECT id, (SELECT w FROM r WHERE r.k = l.k) FROM l;
---- error
more than one row

-- The domain of a volatile column holds the very values that the outer rows have.
SELECT COUNT(*) FROM (SELECT RAND() AS x FROM l) AS t WHERE (SELECT COUNT(*) FROM r WHERE r.w > t.x) = 4;
----
5

-- Nothing is above or below NaN, so nothing is above or below all of a set that has it.
CREATE TABLE with_nan AS SELECT * FROM (VALUES (0e0), (CAST('NaN' AS DOUBLE))) AS t (x);
SELECT 1 > ALL (SELECT x FROM with_nan), -1 <= ALL (SELECT x FROM with_nan), 1 <> ALL (SELECT x FROM with_nan),
  (1, 1) > ALL (SELECT 1, x FROM with_nan), 1 > ALL (SELECT NULLIF(x, 0) FROM with_nan WHERE x = 0);
----
FALSE | FALSE | TRUE | FALSE | NULL

SELECT x FROM with_nan WHERE x < ALL (VALUES (1), (2));
----
0.0
