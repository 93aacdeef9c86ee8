-- A table without a connector is held in memory.
CREATE TABLE t (id INT, kind STRING);

INSERT INTO t VALUES (1, 'a'), (2, 'b');

INSERT INTO t SELECT id + 2, kind FROM t;

-- A statement that fails changes nothing.
INSERT OVERWRITE t SELECT 1 / (id - 4), kind FROM t;
---- error
zero

INSERT OVERWRITE t SELECT * FROM t WHERE id > 1;

SELECT * FROM t;
----
2 | b
3 | a
4 | b

DROP TABLE t;

CREATE TABLE t (note STRING);

SELECT COUNT(*) FROM t;
----
0

CREATE TABLE hole (id INT) WITH ('connector' = 'blackhole');

INSERT INTO hole VALUES (1);

SELECT * FROM hole;
---- error
cannot be read
'blackhole'

CREATE TABLE typo (id INT) WITH ('connector' = 'filesytem');

SELECT * FROM typo;
---- error
Unknown connector 'filesytem'. Did you mean 'filesystem'?

-- Forgetting the connector must not pass for an empty table.
CREATE TABLE forgotten (id INT) WITH ('path' = 'data', 'format' = 'csv');

SELECT * FROM forgotten;
---- error
Unknown option 'path' for a table without 'connector'

CREATE TABLE misspelt (id INT) WITH ('connector' = 'filesystem', 'path' = 'x', 'format' = 'csv', 'csv.heder' = 'true');

SELECT * FROM misspelt;
---- error
Did you mean 'csv.header'?

CREATE TABLE remote (id INT) WITH ('connector' = 'filesystem', 'path' = 'hdfs://localhost/x', 'format' = 'csv');

SELECT * FROM remote;
---- error
Only local files are supported

CREATE TABLE maps (m MAP<STRING, INT>) WITH ('connector' = 'filesystem', 'path' = 'x', 'format' = 'csv');

SELECT * FROM maps;
---- error
The csv format cannot hold column `m`

SELECT * FROM 'missing.csv';
---- error
There is no file or directory
