CREATE FUNCTION words AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE TABLE t AS SELECT * FROM (VALUES (1, 'to be'), (2, '?'), (3, CAST(NULL AS STRING)), (4, 'be')) AS v (n, s);

SELECT * FROM TABLE(words('a b'));
---- types
STRING | INT
a | 1
b | 2

SELECT n, word, place FROM t, LATERAL TABLE(words(s));
----
1 | to | 1
1 | be | 2
4 | be | 1

SELECT n, w.a FROM t LEFT JOIN LATERAL TABLE(words(s)) AS w (a, b) ON TRUE;
----
1 | to
1 | be
2 | NULL
3 | NULL
4 | be

SELECT n, word FROM t LEFT JOIN LATERAL TABLE(words(s)) ON place = 2;
----
1 | be
2 | NULL
3 | NULL
4 | NULL

SELECT n, word FROM t CROSS JOIN LATERAL TABLE(words('x')) WHERE n < 3;
----
1 | x
2 | x

SELECT words(s) FROM t;
---- error
'words' is a table function.

CREATE FUNCTION bare_rows AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT * FROM TABLE(bare_rows());
---- error
Function 'bare_rows' gave the row 1, not an object such as { n }.

CREATE FUNCTION endless AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
SELECT * FROM TABLE(endless());
---- error
Function 'endless' gave more than 1,000,000 rows in one call.

SET 'execution.runtime-mode' = 'streaming';
SELECT word, COUNT(*) FROM t LEFT JOIN LATERAL TABLE(words(s)) ON TRUE GROUP BY word;
----
to | 1
be | 2
NULL | 2

-- The rows of an input that is taken back are taken back.
SELECT word FROM (SELECT MIN(s) AS s FROM t WHERE n <> 2), LATERAL TABLE(words(s));
----
be
