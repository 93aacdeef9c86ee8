-- also spilling
-- A sum that overflows in one task is NULL, and not the sum of what the other tasks saw.
CREATE TABLE huge AS SELECT g, CAST(x AS DECIMAL(38, 0)) * 10000000000000000000000000000000000000 AS x
FROM (VALUES (1, 9), (1, 9), (2, -9), (2, -9), (3, 9)) AS v (g, x);

CREATE TABLE small AS SELECT g, CAST(x AS DECIMAL(38, 0)) AS x FROM (VALUES (1, -5), (2, 5), (3, 5)) AS v (g, x);

CREATE VIEW terms AS SELECT * FROM huge UNION ALL SELECT * FROM small;

SET 'parallelism.default' = '2';

SELECT g, SUM(x), SUM0(x) FROM terms GROUP BY g;
----
1 | NULL | NULL
2 | NULL | NULL
3 | 90000000000000000000000000000000000005 | 90000000000000000000000000000000000005

SELECT SUM(x), AVG(x), SUM(x) IS NULL FROM terms WHERE g = 1;
----
NULL | NULL | TRUE
