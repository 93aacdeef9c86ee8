-- Hints move operators to other tasks and slots. They never change a result.
CREATE TABLE sales AS SELECT * FROM (VALUES ('north', 3), ('south', 4), ('north', 5), ('east', 1)) AS t (area, amount);
CREATE TABLE areas AS SELECT * FROM (VALUES ('north', 'cold'), ('south', 'warm')) AS t (area, climate);

SELECT /*+ PARALLELISM(3), SLOT_SHARING_GROUP('sums') */ area, SUM(amount) FROM sales GROUP BY area;
----
north | 8
south | 4
east | 1

-- An aggregate without keys has one task, whatever the hint says.
SELECT /*+ PARALLELISM(3) */ COUNT(*), COUNT(DISTINCT area) FROM sales;
----
4 | 3

-- Rows that are sorted stay so.
SELECT /*+ PARALLELISM(3), SLOT_SHARING_GROUP('last') */ amount * 2
FROM (SELECT amount FROM sales ORDER BY amount DESC LIMIT 3);
---- ordered
10
8
6

SELECT /*+ PARALLELISM(2) */ climate, total
FROM areas JOIN (SELECT /*+ PARALLELISM(3), SLOT_SHARING_GROUP(inner_sums) */ area, SUM(amount) AS total FROM sales GROUP BY area) USING (area);
----
cold | 8
warm | 4

-- A view keeps its hints.
CREATE VIEW doubled AS SELECT /*+ PARALLELISM(2), SLOT_SHARING_GROUP('map') */ area, amount * 2 AS amount FROM sales;

SELECT /*+ PARALLELISM(3) */ area FROM doubled WHERE amount = (SELECT MAX(amount) FROM doubled)
UNION ALL SELECT /*+ SLOT_SHARING_GROUP('other') */ climate FROM areas;
----
north
cold
warm

SET 'execution.runtime-mode' = 'streaming';

SELECT /*+ PARALLELISM(3), SLOT_SHARING_GROUP('sums') */ area, SUM(amount) FROM doubled GROUP BY area;
----
north | 16
south | 8
east | 2

-- Each retraction follows its row to the tasks of the next block.
SELECT /*+ PARALLELISM(2), SLOT_SHARING_GROUP('map') */ total + 1
FROM (SELECT /*+ PARALLELISM(3) */ SUM(amount) AS total FROM sales GROUP BY area);
----
9
5
2

SELECT /*+ PARALLELISM(3) */ area, amount FROM sales
QUALIFY ROW_NUMBER() OVER (PARTITION BY area ORDER BY amount DESC) = 1;
----
north | 5
south | 4
east | 1

SELECT /*+ PARALLELISM(3) */ climate, COUNT(*) + 1 FROM sales JOIN areas USING (area) GROUP BY climate;
----
cold | 3
warm | 2

SELECT /*+ PARALLELISM(0) */ * FROM sales;
---- error
The hint PARALLELISM takes a whole number from 1 to 32768, as in PARALLELISM(4).

SELECT /*+ PARALLELISM(2, 3) */ * FROM sales;
---- error
The hint PARALLELISM takes a whole number

SELECT /*+ SLOT_SHARING_GROUP */ * FROM sales;
---- error
The hint SLOT_SHARING_GROUP takes a name that is not empty, as in SLOT_SHARING_GROUP('heavy').

-- After a table's name, its own options are the way.
SELECT COUNT(*) FROM sales /*+ PARALLELISM(2) */;
---- warning
The hint PARALLELISM is not supported here
