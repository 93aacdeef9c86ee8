-- Errors and warnings.
-- defaults only

SELECT REPLACE('a', 'b');
---- error
Cannot apply REPLACE to (CHAR(1), CHAR(1)). Expected REPLACE(text, text, text).

SELECT LOCATE(1, 'b');
---- error
Expected LOCATE(text, text[, integer]).

-- Messages show a call as it is written, without the keywords that travel as arguments.
SELECT EXTRACT(YEAR FROM 1);
---- error
Cannot apply EXTRACT to (INT). Expected EXTRACT(unit FROM datetime or interval).

SELECT FLOOR(1 TO DAY);
---- error
Cannot apply FLOOR to (INT).

SELECT EXTRACT(YEAR FROM TIME '10:00:00');
---- error
TIME(0) has no YEAR

SELECT DATE '2024-01-01' + 1;
---- error
Cannot apply '+' to (DATE, INT).

SELECT ARRAY[1] = 'a';
---- error
Expected values of comparable types

SELECT ARRAY[1][0];
---- error
subscripts count from 1

SELECT r.nmae FROM (SELECT CAST(ROW('a') AS ROW<name STRING>) AS r);
---- error
Did you mean 'name'?

SELECT NTILE(0) OVER (ORDER BY x) FROM (VALUES (1)) AS v (x);
---- error
at least one bucket

SELECT 1.5 / 0;
---- error
Division by zero

SELECT MOD(1, 0);
---- error
Division by zero

SELECT CAST('12x' AS INT);
---- error
Cannot cast '12x' to INT

SELECT CAST(SQRT(-1) AS DECIMAL(5, 2));
---- error
Cannot cast 'NaN' to DECIMAL(5, 2)

SELECT REPEAT('ab', 2000000000);
---- error
the limit is 67108864

SELECT LPAD('a', 9223372036854775807, 'b');
---- error
the limit is 67108864

SELECT PRINTF('%2000000000d', 1);
---- error
the limit is 67108864

SELECT TIMESTAMPADD(YEAR, 2000000000, DATE '2024-01-01');
---- error
out of range

SELECT 'a' LIKE 'a!' ESCAPE '!';
---- error
'!' must precede '%', '_' or itself

SELECT 'a' SIMILAR TO 'a)(';
---- error
not a valid SIMILAR TO pattern

SELECT REGEXP('a', '\p{InGreek}');
---- error
which is not supported

SELECT DATE_FORMAT(TIMESTAMP '2024-01-01 00:00:00', 'yyyy-MM-ddTHH');
---- error
the letter 'T'

SELECT CONVERT_TZ('2024-01-01 00:00:00', 'UTC', 'Nowhere');
---- error
Unknown time zone 'Nowhere'

SELECT TO_TIMESTAMP_LTZ(1, 6);
---- error
0 for seconds or 3 for milliseconds

SELECT FROM_BASE64('a!b');
---- error
is not Base64

SELECT ENCODE('a', 'EBCDIC');
---- error
Unknown character set 'EBCDIC'

SELECT SHA2('a', 100);
---- error
one of 224, 256, 384, 512

SELECT RAND_INTEGER(0);
---- error
must be a positive INT

SELECT ELEMENT(ARRAY[1, 2]);
---- error
at most one element

SELECT MAP_FROM_ARRAYS(ARRAY[1, 2], ARRAY[1]);
---- error
2 keys, but 1 values

SELECT JSON_VALUE('{}', '$.a' ERROR ON ERROR);
---- error
JSON_VALUE failed at the path '$.a' of '{}'

SELECT JSON_ARRAY(JSON('{'));
---- error
'{' is not JSON

SELECT JSON_OBJECTAGG(k VALUE 1) FROM (VALUES ('a'), ('a')) AS v (k);
---- error
the key 'a' twice

SELECT PERCENTILE(x, 1.5) FROM (VALUES (1), (2)) AS v (x);
---- error
between 0 and 1

SELECT SUM(x) FROM (VALUES (2000000000), (2000000000)) AS v (x);
----
-294967296

---- warning
SUM(CAST(x AS BIGINT))

SELECT AVG(x) OVER (ORDER BY x) FROM (VALUES (-3), (-4)) AS v (x);
----
-4
-3

---- warning
AVG(CAST(x AS DOUBLE))

SELECT REGEXP_REPLACE('a', '(', 'b');
----
NULL

---- warning
'(' is not a valid regular expression

SELECT JSON_VALUE('{}', '$[');
----
NULL

---- warning
not a supported JSON path

-- A document that is nested absurdly deep is not JSON, rather than a stack overflow.
SELECT (REPEAT('[', 100000) || REPEAT(']', 100000)) IS JSON;
----
FALSE
