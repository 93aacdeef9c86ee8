CREATE TABLE t AS SELECT 1 AS id, 2 AS `Id`, 'x' AS value, CAST(ROW(3, ROW('deep')) AS ROW<n INT, sub ROW<s STRING>>) AS r;

-- Case matters only where it tells names apart.
SELECT id, Id, VALUE, "value", R.N, T.r.sub.S FROM T;
----
1 | 2 | x | x | 3 | deep

SELECT default_catalog.default_database.t.id, default_database.t.r.n, r.*, t.r.sub.* FROM default_database.t;
----
1 | 3 | 3 | (deep) | deep

-- An exact match in an enclosing query beats a loose one nearby.
SELECT (SELECT id FROM (SELECT 9 AS ID)) FROM t;
----
1

-- Columns are named as in Flink.
DESCRIBE SELECT id, id, id + 1, r.n, VALUE, CURRENT_DATE, * FROM (SELECT id, value, r FROM t);
---- ordered
id | INT | TRUE | NULL | NULL | NULL
id0 | INT | TRUE | NULL | NULL | NULL
EXPR$2 | INT | TRUE | NULL | NULL | NULL
n | INT | TRUE | NULL | NULL | NULL
value | CHAR(1) | TRUE | NULL | NULL | NULL
CURRENT_DATE | DATE | TRUE | NULL | NULL | NULL
id1 | INT | TRUE | NULL | NULL | NULL
value0 | CHAR(1) | TRUE | NULL | NULL | NULL
r | ROW<`n` INT, `sub` ROW<`s` STRING>> | TRUE | NULL | NULL | NULL

DESCRIBE VALUES (1, 'a'), (2, 'bc');
---- ordered
EXPR$0 | INT | TRUE | NULL | NULL | NULL
EXPR$1 | VARCHAR(2) | TRUE | NULL | NULL | NULL

-- A WITH query hides a table, but not from itself or from a view.
CREATE VIEW v (n) AS SELECT id FROM t;

WITH t AS (SELECT id + 10 AS id FROM t) SELECT id, n FROM t, v;
----
11 | 1

WITH a (x) AS (SELECT 1) SELECT * FROM (WITH a AS (SELECT x + 1 AS x FROM a) TABLE a) AS b, a;
----
2 | 1

SELECT /*+ BROADCAST(t) */ id FROM t;
---- warning
The hint BROADCAST is not supported
