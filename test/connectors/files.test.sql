CREATE TABLE sales (id INT, amount DECIMAL(6, 2), `year` INT, region STRING) PARTITIONED BY (`year`, region)
WITH ('connector' = 'filesystem', 'path' = 'sales', 'format' = 'parquet');

INSERT INTO sales VALUES (1, 1.5, 2024, 'eu'), (2, 2.5, 2024, 'us'), (3, 3.5, 2025, 'eu'), (4, 4.5, 2025, NULL);

-- OVERWRITE replaces only the partitions that receive rows, and may read what it replaces.
INSERT OVERWRITE sales SELECT id * 10, amount, `year`, region FROM sales WHERE id = 1;

INSERT OVERWRITE sales PARTITION (`year` = 2025) SELECT 30, 0.5, 'eu';

SELECT * FROM sales;
----
10 | 1.50 | 2024 | eu
2 | 2.50 | 2024 | us
30 | 0.50 | 2025 | eu
4 | 4.50 | 2025 | NULL

-- A partition that is named in full is emptied even if no row arrives.
INSERT OVERWRITE sales PARTITION (`year` = 2024, region = 'us') SELECT id, amount FROM sales WHERE id < 0;

INSERT OVERWRITE sales SELECT 1 / (id - 30), amount, `year`, region FROM sales;
---- error
zero

SELECT * FROM 'sales';
---- types
INT | DECIMAL(6, 2) | BIGINT | STRING
10 | 1.50 | 2024 | eu
30 | 0.50 | 2025 | eu
4 | 4.50 | 2025 | NULL

SELECT COUNT(*), MAX(region) FROM sales WHERE `year` = 2025;
----
2 | eu

-- An empty result still tells its columns.
CREATE TABLE nothing WITH ('connector' = 'filesystem', 'path' = 'nothing', 'format' = 'arrow')
AS SELECT id FROM sales WHERE id < 0;

SELECT COUNT(id) FROM 'nothing';
----
0

CREATE TABLE lines (line STRING, size BIGINT METADATA FROM 'file.size' VIRTUAL)
WITH ('connector' = 'filesystem', 'path' = 'lines', 'format' = 'csv', 'csv.field-delimiter' = '\t',
      'csv.disable-quote-character' = 'true', 'sink.parallelism' = '1');

INSERT INTO lines VALUES ('1|a;b|2;x||');

SELECT * FROM lines;
----
1|a;b|2;x|| | 12

-- A delimiter may end the record, arrays and rows are split, and an empty number is NULL.
CREATE TABLE parts (id INT, tags ARRAY<STRING>, pair ROW<n INT, s STRING>, n INT)
WITH ('connector' = 'filesystem', 'path' = 'lines', 'format' = 'csv', 'csv.field-delimiter' = '|');

SELECT * FROM parts;
----
1 | [a, b] | (2, x) | NULL

INSERT OVERWRITE lines VALUES ('{"n": 2.7, "price": 12345.6, "flag": "yes"}');

-- Flink's lenient readings stay, with a warning.
CREATE TABLE lenient (n INT, price DECIMAL(3, 1), flag BOOLEAN, absent INT NOT NULL)
WITH ('connector' = 'filesystem', 'path' = 'lines', 'format' = 'json');

SELECT n, price, flag FROM lenient;
---- warning
lost its fraction
too large for DECIMAL(3, 1)
read as FALSE

----
2 | NULL | FALSE

SELECT absent FROM lenient;
---- error
has a row without a value for `absent`, which is NOT NULL

SELECT absent FROM lenient /*+ OPTIONS('json.fail-on-missing-field' = 'true') */;
---- error
line 1, column 1: the key 'absent' is missing
