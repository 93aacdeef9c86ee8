-- defaults only
-- Enough groups that a task aggregates its subpartitions one at a time.
CREATE TABLE digit AS SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS v (d);
CREATE TABLE numbers AS
SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d + 100000 * g.d AS n
FROM digit a, digit b, digit c, digit e, digit f, digit g WHERE g.d < 6;

SELECT size, total, COUNT(*) FROM (
  SELECT COUNT(*) AS size, SUM(n / 200000) AS total FROM numbers GROUP BY CAST(MOD(n, 200000) AS BIGINT) * 1000003
) GROUP BY size, total;
----
3 | 3 | 200000

SELECT size, sizes, COUNT(*) FROM (
  SELECT COUNT(*) AS size, COUNT(DISTINCT n / 400000) AS sizes FROM numbers GROUP BY MOD(n, 200000)
) GROUP BY size, sizes;
----
3 | 2 | 200000
