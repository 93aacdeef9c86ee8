CREATE TABLE numbers AS SELECT * FROM (VALUES (1), (2), (3), (0)) AS v (n);
CREATE TABLE odd (n INT);
CREATE TABLE even (n INT) WITH ('connector' = 'filesystem', 'path' = 'even', 'format' = 'csv');

EXECUTE STATEMENT SET BEGIN
  INSERT INTO odd SELECT n FROM numbers WHERE n % 2 = 1;
  INSERT INTO even SELECT n FROM numbers WHERE n % 2 = 0;
  INSERT INTO even VALUES (10);
END;

SELECT (SELECT SUM(n) FROM odd), (SELECT SUM(n) FROM even);
----
4 | 12

-- It is one job, so no table is written if any INSERT fails.
EXECUTE STATEMENT SET BEGIN
  INSERT INTO even VALUES (100);
  INSERT INTO odd SELECT 1 / n FROM numbers;
END;
---- error
by zero

SET 'execution.runtime-mode' = 'streaming';

EXPLAIN INSERT INTO even VALUES (1000);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO odd SELECT n FROM numbers WHERE n % 2 = 1;
  INSERT INTO odd VALUES (101);
END;

INSERT OVERWRITE odd VALUES (1);
---- error
A stream cannot INSERT OVERWRITE

SELECT SUM(n) FROM odd UNION ALL SELECT SUM(n) FROM even;
----
109
12

SET 'execution.checkpointing.dir' = 'checkpoints';

EXECUTE STATEMENT SET BEGIN
  INSERT INTO odd VALUES (1);
  INSERT INTO even VALUES (2);
END;
---- error
table odd is held in memory
