SET 'execution.runtime-mode' = 'streaming';

CREATE TABLE numbers (n BIGINT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '10000000', 'scan.parallelism' = '2',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '20000'
);

-- A stream that ends commits at its end, without checkpoints.
CREATE TABLE kept (n BIGINT, big DECIMAL(30, 0), s STRING, a ARRAY<BIGINT>);

INSERT INTO kept SELECT n, n * 100000000000000000000, CAST(n % 3 AS STRING), ARRAY[n] FROM numbers;

SELECT COUNT(*), MAX(big), MAX(s), SUM(a[1]) FROM kept;
----
20000 | 2000000000000000000000000 | 2 | 200010000

CREATE TABLE files (n BIGINT, s STRING) PARTITIONED BY (s)
WITH ('connector' = 'filesystem', 'path' = 'files', 'format' = 'parquet');

-- Two sinks of one job share a directory.
EXECUTE STATEMENT SET BEGIN
  INSERT INTO files SELECT n, s FROM kept;
  INSERT INTO files SELECT -n, s FROM kept WHERE n > 1;
END;

SELECT COUNT(*), SUM(n), COUNT(DISTINCT s) FROM files;
----
39999 | 1 | 3

INSERT INTO files SELECT COUNT(*), s FROM kept GROUP BY s;
---- error
only takes inserts

CREATE TABLE changes (n BIGINT, s STRING) WITH ('connector' = 'filesystem', 'path' = 'changes', 'format' = 'debezium-json');

INSERT INTO changes SELECT COUNT(*), s FROM kept WHERE n <= 10 GROUP BY s;

SELECT * FROM changes;
----
3 | 0
4 | 1
3 | 2

CREATE TABLE nowhere (n BIGINT) WITH ('connector' = 'blackhole');

INSERT INTO nowhere SELECT COUNT(*) FROM kept;

INSERT INTO files SELECT * FROM files /*+ OPTIONS('source.monitor-interval' = '1 s') */;
---- error
is written exactly once, which needs checkpoints
