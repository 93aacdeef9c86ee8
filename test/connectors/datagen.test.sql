CREATE TABLE g (
  id INT, code STRING, price DECIMAL(5, 2), tiny TINYINT, big BIGINT, ratio DOUBLE, word STRING, fixed CHAR(4),
  short VARCHAR(7), blob BYTES, maybe BOOLEAN, ts TIMESTAMP_LTZ(3), tags ARRAY<INT>, counts MAP<BOOLEAN, INT>,
  nested ROW<n BIGINT, d DATE>
) WITH (
  'connector' = 'datagen', 'number-of-rows' = '5000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '2000',
  'fields.code.kind' = 'sequence', 'fields.code.start' = '-5', 'fields.code.end' = '9999',
  'fields.price.min' = '0.98', 'fields.price.max' = '1.01',
  'fields.tiny.min' = '125',
  'fields.big.min' = '9223372036854775805',
  'fields.ratio.min' = '-1.5', 'fields.ratio.max' = '-1',
  'fields.word.length' = '3', 'fields.word.var-len' = 'true',
  'fields.maybe.null-rate' = '0.5',
  'fields.ts.max-past' = '10 d',
  'fields.tags.length' = '2', 'fields.tags.element.min' = '7', 'fields.tags.element.max' = '7',
  'fields.counts.length' = '80',
  'fields.nested.n.kind' = 'sequence', 'fields.nested.n.start' = '11', 'fields.nested.n.end' = '9999'
);

-- The shortest sequence ends the table.
SELECT COUNT(*), SUM(id), SUM(CAST(code AS INT) - id), SUM(nested.n - id) FROM g;
----
2000 | 2001000 | -12000 | 20000

SELECT MIN(price), MAX(price), MIN(tiny), MAX(tiny), MIN(big), MAX(big), MIN(ratio) >= -1.5, MAX(ratio) <= -1 FROM g;
----
0.98 | 1.01 | 125 | 127 | 9223372036854775805 | 9223372036854775807 | TRUE | TRUE

SELECT MIN(CHAR_LENGTH(word)), MAX(CHAR_LENGTH(word)), MIN(CHAR_LENGTH(fixed)), MIN(CHAR_LENGTH(short)), COUNT(blob) FROM g;
----
1 | 3 | 4 | 7 | 2000

SELECT COUNT(maybe) BETWEEN 700 AND 1300, COUNT(DISTINCT maybe),
  MIN(ts) BETWEEN CURRENT_TIMESTAMP - INTERVAL '10' DAY AND CURRENT_TIMESTAMP - INTERVAL '9' DAY FROM g;
----
TRUE | 2 | TRUE

-- A map's keys are distinct.
SELECT DISTINCT CAST(tags AS STRING), CARDINALITY(counts) FROM g;
----
[7, 7] | 2

CREATE TABLE n (a INT NOT NULL, s VARCHAR(5)) WITH ('connector' = 'datagen');

SELECT COUNT(*), COUNT(DISTINCT s) > 1 FROM n /*+ OPTIONS('number-of-rows' = '300000') */;
----
300000 | TRUE

SELECT CHAR_LENGTH(s) FROM n LIMIT 2;
----
5
5

SELECT * FROM n /*+ OPTIONS('fields.a.length' = '3') */;
---- error
Unknown option 'fields.a.length'

SELECT * FROM n /*+ OPTIONS('fields.a.max' = '3000000000') */;
---- error
Option 'fields.a.max' cannot be '3000000000': expected a value of INT.

SELECT * FROM n /*+ OPTIONS('fields.a.min' = '2', 'fields.a.max' = '1') */;
---- error
Option 'fields.a.min' is above 'fields.a.max'.

SELECT * FROM n /*+ OPTIONS('fields.a.kind' = 'sequence', 'fields.a.start' = '1') */;
---- error
A sequence needs the option 'fields.a.end'.

SELECT * FROM n /*+ OPTIONS('fields.a.null-rate' = '0.1') */;
---- error
is NOT NULL

SELECT * FROM n /*+ OPTIONS('fields.s.length' = '6') */;
---- error
VARCHAR(5) is shorter

SET 'execution.runtime-mode' = 'batch';

SELECT * FROM n;
---- error
it has no end. SET 'execution.runtime-mode' = 'streaming', or set 'number-of-rows'.
