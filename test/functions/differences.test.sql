-- Where Flink 2.1.0 is wrong or refuses. docs/functions.md lists these.
-- defaults only

-- Times before 1970 have ordinary parts.
SELECT YEAR(t), HOUR(t), CAST(t AS DATE) FROM (VALUES (TIMESTAMP '1969-12-31 23:00:00')) AS v (t);
----
1969 | 23 | 1969-12-31

SELECT CEIL(TIMESTAMP '2024-05-01 10:00:00' TO MONTH), CEIL(DATE '2024-05-12' TO DAY), CEIL(TIME '23:11:12' TO HOUR);
----
2024-06-01 00:00:00 | 2024-05-12 | 00:00:00

SELECT
  TIMESTAMPDIFF(MILLISECOND, TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-01-01 00:00:01.5'),
  TIMESTAMPDIFF(MONTH, TIMESTAMP '2024-01-01 00:01:00', TIMESTAMP '2024-01-01 00:00:00'),
  TIMESTAMPDIFF(MINUTE, TIME '10:00:00', TIME '11:30:00'),
  TIMESTAMPADD(MICROSECOND, 5, TIMESTAMP '2024-01-31 00:00:00');
----
1500 | 0 | 90 | 2024-01-31 00:00:00.000005

-- A date that does not exist is never moved to one that does.
SELECT
  TRY_CAST('2023-02-30 10:11:12' AS TIMESTAMP),
  TRY_CAST('25:00:00' AS TIME),
  TO_DATE('2023-02-30', 'yyyy-MM-dd'),
  TO_TIMESTAMP('2023-02-30', 'yyyy-MM-dd'),
  TO_DATE('junk', 'yyyyMMdd');
----
NULL | NULL | NULL | NULL | NULL

SELECT TRY_CAST('12x' AS DECIMAL(6, 2)), TRY_CAST('999.995' AS DECIMAL(5, 2)), TRY_CAST('.' AS INT), '{} x' IS JSON;
----
NULL | NULL | NULL | FALSE

SELECT CAST('2024-02-29 10:11' AS TIMESTAMP(0)), CAST(' true' AS BOOLEAN), TO_TIMESTAMP('03:11', 'hh:mm');
----
2024-02-29 10:11:00 | TRUE | 1970-01-01 03:11:00.000

-- Types widen, so that nothing is cut.
SELECT
  CAST(0.5 AS FLOAT) + 1e0,
  COALESCE(CAST(NULL AS DATE), TIMESTAMP '2024-01-01 10:00:00'),
  ARRAY_APPEND(ARRAY['a'], 'bcd'),
  ARRAY_CONTAINS(ARRAY['a'], 'ab'),
  ENCODE('abc', 'UTF-8');
---- types
DOUBLE | TIMESTAMP(0) | ARRAY<VARCHAR(3)> | BOOLEAN | BYTES
1.5 | 2024-01-01 10:00:00 | [a, bcd] | FALSE | abc

SELECT LISTAGG(x) FROM (VALUES ('a'), ('a')) AS v (x);
---- types
STRING
a,a

SELECT LAG(x, 1, 0.5) OVER (ORDER BY x) FROM (VALUES (1), (2)) AS v (x);
----
0.5
1.0

SELECT RPAD('😀', 3, 'x'), REGEXP_INSTR('😀b', 'b'), JSON_QUOTE('😀'), ('a' || CHR(10)) LIKE 'a_';
----
😀xx | 2 | "\ud83d\ude00" | TRUE

-- The variance neither wraps with its type nor drowns in a large mean.
SELECT VAR_POP(CAST(x AS TINYINT)), ROUND(VAR_SAMP(x + 1e12), 2) FROM (VALUES (100), (101), (120)) AS v (x);
----
84 | 127.0

-- Text that is compared with a number or a timestamp keeps all of its digits.
SELECT n = '1', n = '1.5', n < s, t = '2024-01-01 00:00:00.5'
FROM (VALUES (1, '1.25', TIMESTAMP '2024-01-01 00:00:00')) AS v (n, s, t);
----
TRUE | FALSE | TRUE | FALSE

SELECT 7.5e0 % 2, 'a' || 1, x'61' || x'62', DATE_FORMAT(DATE '2024-12-30', 'dd'), PRINTF('%.1f', 1.25);
----
1.5 | a1 | ab | 30 | 1.3

SELECT
  INTERVAL '1' DAY * 1.5,
  INTERVAL '1' YEAR / 5,
  ABS(INTERVAL '-2' DAY),
  TIMESTAMP '2024-01-02 01:00:00' - DATE '2024-01-01',
  CAST(INTERVAL '2' YEAR AS INT);
----
+1 12:00:00.000 | +0-02 | +2 00:00:00.000 | +1 01:00:00.000 | 24

SELECT
  JSON_VALUE('{"a":"1"}', '$.a' RETURNING INT),
  JSON_VALUE('{"a":"x"}', '$.a' RETURNING INT DEFAULT -1 ON ERROR),
  JSON_STRING(MAP[1, DATE '2024-01-02']),
  JSON_QUERY('[{"a":1},{"b":3}]', '$[?(@.b)]');
----
1 | -1 | {"1":"2024-01-02"} | [{"b":3}]
