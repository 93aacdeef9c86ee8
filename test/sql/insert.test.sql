CREATE TABLE t (id TINYINT NOT NULL, twice AS id * 2, name VARCHAR(3), day DATE, part INT)
PARTITIONED BY (part) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');

-- A literal fits any type that can hold it.
INSERT INTO t VALUES (1, 'longer', '2024-02-29', 1);

INSERT INTO t (part, id) SELECT 2, 2;

INSERT INTO t PARTITION (part = '3') (name, id) (SELECT 'c', 3);

TABLE t;
----
1 | 2 | lon | 2024-02-29 | 1
2 | 4 | NULL | NULL | 2
3 | 6 | c | NULL | 3

INSERT OVERWRITE t PARTITION (part = 2) SELECT id, name, day FROM t WHERE part = 1;

SELECT id, part FROM t;
----
1 | 1
1 | 2
3 | 3

INSERT INTO t (id) SELECT CAST(NULL AS TINYINT);
---- error
'id'

INSERT INTO t (id) VALUES (128);
---- error
Cannot insert INT into the column 'id', which is TINYINT

-- Declared columns come first, or replace the query's.
CREATE TABLE copy (note STRING, id BIGINT, PRIMARY KEY (id) NOT ENFORCED) AS SELECT part, id, part FROM t WHERE id = 3;

TABLE copy;
---- types
STRING | INT | BIGINT | INT
NULL | 3 | 3 | 3

CREATE TABLE IF NOT EXISTS copy AS SELECT 1;

CREATE OR REPLACE TABLE copy AS SELECT id + 1 AS id FROM copy;

TABLE copy;
----
4
