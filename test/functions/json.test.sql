-- JSON functions. Apache Flink 2.1.0 gave every expected value and type.
-- defaults only

SELECT '1' IS JSON, 'a' IS JSON, '' IS JSON, 'null' IS JSON;
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | FALSE | FALSE | TRUE

SELECT '"a"' IS JSON SCALAR, '[]' IS JSON SCALAR, '[]' IS JSON ARRAY, '{}' IS JSON OBJECT;
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | FALSE | TRUE | TRUE

SELECT CAST(NULL AS STRING) IS JSON, CAST(NULL AS STRING) IS NOT JSON, '{a:1}' IS JSON;
---- types
BOOLEAN | BOOLEAN | BOOLEAN
FALSE | TRUE | FALSE

SELECT
  JSON_EXISTS('{"a":1}', '$.a'),
  JSON_EXISTS('{"a":1}', '$.b'),
  JSON_EXISTS('{"a":1}', '$.b' TRUE ON ERROR),
  JSON_EXISTS('{"a":1}', 'lax $.b' TRUE ON ERROR);
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | FALSE | TRUE | FALSE

SELECT
  JSON_EXISTS('{"a":1}', 'strict $.b' UNKNOWN ON ERROR),
  JSON_EXISTS('x', '$.b' TRUE ON ERROR),
  JSON_EXISTS('x', 'lax $.b' TRUE ON ERROR),
  JSON_EXISTS(CAST(NULL AS STRING), '$.b');
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
NULL | TRUE | FALSE | NULL

SELECT
  JSON_EXISTS('{"a":null}', 'strict $.a' TRUE ON ERROR),
  JSON_EXISTS('[]', 'lax $[*]'),
  JSON_EXISTS('[1]', '$[3]' TRUE ON ERROR);
---- types
BOOLEAN | BOOLEAN | BOOLEAN
TRUE | TRUE | TRUE

SELECT
  JSON_VALUE('{"a":1.50}', '$.a'),
  JSON_VALUE('{"a":1e3}', '$.a'),
  JSON_VALUE('{"a":12345678901234567890}', '$.a'),
  JSON_VALUE('{"a":true}', '$.a');
---- types
STRING | STRING | STRING | STRING
1.50 | 1E+3 | 12345678901234567890 | true

SELECT
  JSON_VALUE('{"a":[1]}', '$.a'),
  JSON_VALUE('{"a b":"\u00e9"}', '$.[''a b'']'),
  JSON_VALUE('[1,2,3]', '$[-1]'),
  JSON_VALUE('{"a":{"b":[5]}}', 'a.b[0]');
---- types
STRING | STRING | STRING | STRING
NULL | é | 3 | 5

SELECT
  JSON_VALUE('"x"', '$'),
  JSON_VALUE('[1,2]', '$.length()'),
  JSON_VALUE('{"a":0.00000001}', '$.a'),
  JSON_VALUE('{"a":1,"a":2}', '$["a"]');
---- types
STRING | STRING | STRING | STRING
x | 2 | 1E-8 | 2

SELECT
  JSON_VALUE('{"a":1}', '$.a' RETURNING INT),
  JSON_VALUE('{"a":1.5}', '$.a' RETURNING DOUBLE),
  JSON_VALUE('{"a":true}', '$.a' RETURNING BOOLEAN);
---- types
INT | DOUBLE | BOOLEAN
1 | 1.5 | TRUE

SELECT
  JSON_VALUE('{}', 'lax $.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR),
  JSON_VALUE('{}', '$.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR),
  JSON_VALUE('{"a":[]}', 'lax $.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR),
  JSON_VALUE('{"a":[]}', '$.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR);
---- types
STRING | STRING | STRING | STRING
e | x | e | x

SELECT
  JSON_VALUE('{"a":null}', '$.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR),
  JSON_VALUE('{"a":null}', 'lax $.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR),
  JSON_VALUE(CAST(NULL AS STRING), 'lax $.a' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR),
  JSON_VALUE('{}', 'lax $[' DEFAULT 'e' ON EMPTY DEFAULT 'x' ON ERROR);
---- types
STRING | STRING | STRING | STRING
x | e | NULL | x

SELECT
  JSON_QUERY('{"a":{"z":1.50, "b":[1e3]}}', '$.a'),
  JSON_QUERY('{"a":1}', '$.a'),
  JSON_QUERY('{"a":1}', '$.a' WITH CONDITIONAL ARRAY WRAPPER),
  JSON_QUERY('[1]', '$' WITH CONDITIONAL ARRAY WRAPPER),
  JSON_QUERY('{}', '$' WITH CONDITIONAL ARRAY WRAPPER);
---- types
STRING | STRING | STRING | STRING | STRING
{"b":[1E+3],"z":1.50} | NULL | [1] | [1] | [{}]

SELECT
  JSON_QUERY('[1]', '$' WITH UNCONDITIONAL ARRAY WRAPPER),
  JSON_QUERY('{}', 'lax $.a' EMPTY OBJECT ON EMPTY),
  JSON_QUERY('{}', '$.a' EMPTY ARRAY ON ERROR),
  JSON_QUERY('{"a":1}', 'lax $.a' EMPTY ARRAY ON EMPTY),
  JSON_QUERY('{}', 'lax $.a' WITH UNCONDITIONAL ARRAY WRAPPER);
---- types
STRING | STRING | STRING | STRING | STRING
[[1]] | {} | [] | [] | NULL

SELECT
  JSON_QUERY('[{"a":1},{"b":2},{"a":3}]', '$[*].a'),
  JSON_QUERY('[{"a":1},{"b":2},{"a":3}]', 'lax $[*].a'),
  JSON_QUERY('{"a":1,"b":{"a":2,"c":[{"a":3}]}}', '$..a'),
  JSON_QUERY('[1,2,3,4]', '$[1:3]'),
  JSON_QUERY('[1,2,3,4]', '$[-2:]');
---- types
STRING | STRING | STRING | STRING | STRING
[1,3] | [1,3] | [1,2,3] | [2,3] | [3,4]

SELECT
  JSON_QUERY('[1,2,3,4]', '$[0,2]'),
  JSON_QUERY('{"a":1,"b":2}', '$.*'),
  JSON_QUERY('{"a":1,"b":2,"c":3}', '$[''a'',''c'']'),
  JSON_QUERY('[{"a":1},{"a":3,"b":"x"}]', '$[?(@.a > 1 && @.b == ''x'')].a'),
  JSON_QUERY('{"a":{"b":[1]}}', '$..*');
---- types
STRING | STRING | STRING | STRING | STRING
[1,3] | [1,2] | {"a":1,"c":3} | [3] | [{"b":[1]},[1],1]

SELECT
  JSON_QUERY('[1,"a",null,{"b":2}]', '$' RETURNING ARRAY<STRING>),
  JSON_QUERY('{}', 'lax $.a' RETURNING ARRAY<STRING> EMPTY ARRAY ON EMPTY),
  JSON_QUERY('{}', '$' RETURNING ARRAY<STRING>);
---- types
ARRAY<STRING> | ARRAY<STRING> | ARRAY<STRING>
[1, a, NULL, {"b":2}] | [] | NULL

SELECT
  JSON_STRING('a"/é' || CHR(10) || CHR(1)),
  JSON_STRING(1.50),
  JSON_STRING(100.0),
  JSON_STRING(1e10),
  JSON_STRING(CAST(0.1 AS FLOAT));
---- types
STRING | STRING | STRING | STRING | STRING
"a\"/é\n\u0001" | 1.50 | 100.0 | 1.0E+10 | 0.10000000149011612

SELECT
  JSON_STRING(SQRT(-1)),
  JSON_STRING(x'0102'),
  JSON_STRING(TIMESTAMP '2024-01-02 10:11:00'),
  JSON_STRING(TIMESTAMP '2024-01-02 10:11:12.5'),
  JSON_STRING(TO_TIMESTAMP_LTZ(0, 3));
---- types
STRING | STRING | STRING | STRING | STRING
"NaN" | "AQI=" | "2024-01-02T10:11:00" | "2024-01-02T10:11:12.5" | "1970-01-01T00:00:00Z"

SELECT
  JSON_STRING(MAP['b', 1, 'a', 2]),
  JSON_STRING(CAST(ROW(1, 2) AS ROW<z INT, a INT>)),
  JSON_STRING(0.00000001),
  JSON_STRING(TO_TIMESTAMP_LTZ(1500, 3));
---- types
STRING | STRING | STRING | STRING
{"a":2,"b":1} | {"a":2,"z":1} | 1E-8 | "1970-01-01T00:00:01.5Z"

SELECT
  JSON_OBJECT(),
  JSON_OBJECT('b' VALUE 1, 'a' VALUE 2, 'b' VALUE 3),
  JSON_OBJECT('a' VALUE '{"x":1}'),
  JSON_OBJECT('a' VALUE JSON('{"z": 1.50, "b": 2}')),
  JSON_OBJECT('a' VALUE JSON(''));
---- types
STRING | STRING | STRING | STRING | STRING
{} | {"a":2,"b":3} | {"a":"{\"x\":1}"} | {"a":{"b":2,"z":1.50}} | {"a":null}

SELECT
  JSON_OBJECT('a' VALUE JSON_ARRAY(1)),
  JSON_ARRAY(),
  JSON_ARRAY(1, CAST(NULL AS INT) NULL ON NULL),
  JSON_ARRAY(JSON('[1, 2]'), JSON_OBJECT());
---- types
STRING | STRING | STRING | STRING
{"a":[1]} | [] | [1,null] | [[1,2],{}]

SELECT
  JSON_QUOTE('a"/é\' || CHR(9)),
  JSON_UNQUOTE('abc'),
  JSON_UNQUOTE('"a\x"'),
  JSON_UNQUOTE('[1, 2]'),
  JSON_UNQUOTE('""');
---- types
STRING | STRING | STRING | STRING | STRING
"a\"\/\u00e9\\\t" | abc | "a\x" | [1, 2] |

SELECT
  JSON_VALUE('{"a":[{"b":1},{"b":2}]}', '$.a[*].b'),
  JSON_VALUE('{"a":-0.0}', '$.a'),
  JSON_VALUE('{"a-b":1}', '$.a-b');
---- types
STRING | STRING | STRING
NULL | 0.0 | 1

SELECT JSON_VALUE(' {"a":1} ', 'LAX $.a'), JSON_VALUE('{"a":01}', '$.a'), JSON_VALUE('[[1,2]]', '$[0][1]');
---- types
STRING | STRING | STRING
1 | NULL | 2

SELECT
  JSON_QUERY('{"a":1}', 'lax $.x[*]'),
  JSON_QUERY('{"a":1}', '$.x[*]'),
  JSON_QUERY('{"a":[]}', '$.a[*].b'),
  JSON_QUERY('{"a":1}', '$..x');
---- types
STRING | STRING | STRING | STRING
[] | NULL | [] | []

SELECT
  JSON_QUERY('[1,null]', '$[*]'),
  JSON_QUERY('[1,5,9]', '$[?(@ >= 5)]'),
  JSON_QUERY('[{"a":1},{"a":2}]', '$[?(@.a == 1 || !(@.a < 2))]');
---- types
STRING | STRING | STRING
[1,null] | [5,9] | [{"a":1},{"a":2}]

SELECT
  JSON_OBJECT('t' VALUE TIMESTAMP '2024-01-02 10:11:12.120', 'd' VALUE 1.0e0, 'r' VALUE ROW(1, 'a'), 'b' VALUE TRUE),
  JSON_ARRAY(JSON_QUERY('[1]', '$'), 1.10, ARRAY[1, NULL]);
---- types
STRING | STRING
{"b":true,"d":1.0,"r":{"EXPR$0":1,"EXPR$1":"a"},"t":"2024-01-02T10:11:12.12"} | ["[1]",1.10,[1,null]]

SELECT JSON_ARRAYAGG(DISTINCT x), JSON_ARRAYAGG(ALL x), JSON_OBJECTAGG(DISTINCT 'k' VALUE x) FROM (VALUES (1), (1)) AS v (x);
----
[1] | [1,1] | {"k":1}

SELECT JSON_ARRAYAGG(x ORDER BY x) FROM (VALUES (1)) AS v (x);
---- error
ORDER BY inside JSON_ARRAYAGG is not supported

SELECT PARSE_JSON('1');
---- error
PARSE_JSON is not supported
