-- String functions. Apache Flink 2.1.0 gave every expected value and type.
-- defaults only

SELECT SUBSTRING('hello', 0, 2), SUBSTRING('hello', -2), SUBSTRING('hello', -9, 6), SUBSTRING('hello', 2, -1);
---- types
VARCHAR(5) | VARCHAR(5) | VARCHAR(5) | VARCHAR(5)
he | lo |  | NULL

SELECT
  SUBSTRING('hello', 9),
  SUBSTR('hello', 2, 0),
  SUBSTR(CAST('hello' AS STRING), 2),
  SUBSTRING(CAST('hello' AS VARCHAR(9)), 2, 2);
---- types
VARCHAR(5) | VARCHAR(5) | STRING | VARCHAR(9)
 |  | ello | el

SELECT LEFT('abc', -1), RIGHT('abc', 9), RIGHT('abc', 0), RIGHT('abc', -1);
---- types
VARCHAR(3) | VARCHAR(3) | VARCHAR(3) | VARCHAR(3)
 | abc |  |

SELECT
  OVERLAY('abcdef' PLACING 'XY' FROM 2),
  OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR 0),
  OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR 4),
  OVERLAY('abcdef' PLACING 'XY' FROM 0);
---- types
VARCHAR(8) | VARCHAR(8) | VARCHAR(8) | VARCHAR(8)
aXYdef | aXY | aXYf | abcdef

SELECT
  OVERLAY('abcdef' PLACING 'XY' FROM 7),
  OVERLAY('abcdef' PLACING 'XY' FROM 6),
  OVERLAY('abcdef' PLACING 'X' FROM 5);
---- types
VARCHAR(8) | VARCHAR(8) | VARCHAR(7)
abcdef | abcdeXY | abcdXf

SELECT POSITION('' IN ''), POSITION('b' IN 'abab' FROM 3), LOCATE('b', 'abab', 0), LOCATE('b', 'abab', 9);
---- types
INT | INT | INT | INT
1 | 4 | 2 | 0

SELECT LOCATE('', 'abab', 3), LOCATE('b', 'abab', -1), INSTR('abab', ''), INSTR('abab', 'b', 1, 2);
---- types
INT | INT | INT | INT
1 | 2 | 1 | 4

SELECT INSTR('abab', 'ab', -1, 1), INSTR('abab', 'b', 0, 1), INSTR('abab', 'b', 3);
---- types
INT | INT | INT
3 | 0 | 4

SELECT TRIM(BOTH 'xy' FROM 'xyaxbyx'), TRIM(BOTH '' FROM ' a '), LTRIM('xyaxy', 'yx'), BTRIM('  a ');
---- types
VARCHAR(7) | VARCHAR(3) | VARCHAR(5) | STRING
axb |  a  | axy | a

SELECT BTRIM('xax', 'x'), LTRIM('  a'), TRIM(' a ');
---- types
STRING | VARCHAR(3) | VARCHAR(3)
a | a | a

SELECT LPAD('a', 4, 'xy'), LPAD('abc', 0, 'x'), REPEAT('ab', 0), REPEAT('ab', -1), REPEAT('ab', 2);
---- types
STRING | STRING | STRING | STRING | STRING
xyxa |  |  |  | abab

SELECT REPLACE('aaa', 'aa', '$&'), REPLACE('ab', '', '-'), REPLACE('', '', '-'), REVERSE('ab');
---- types
STRING | STRING | STRING | STRING
$&a | -a-b- | - | ba

SELECT UPPER('aß'), LOWER('ÀB'), INITCAP('hELLO wORLD_x 1st éa');
---- types
CHAR(2) | CHAR(2) | CHAR(20)
ASS | àb | Hello World_X 1st éA

SELECT
  TRANSLATE('abcabc', 'abca', 'xy'),
  TRANSLATE('abc', CAST(NULL AS STRING), 'x'),
  TRANSLATE('abc', 'a', CAST(NULL AS STRING)),
  TRANSLATE('a😀', '😀', 'b');
---- types
STRING | STRING | STRING | STRING
xyxy | abc | bc | ab

SELECT CONCAT('a', 'bc'), CONCAT('a'), 'a' || 'bc', CAST('a' AS VARCHAR(3)) || 'bc';
---- types
STRING | STRING | CHAR(3) | VARCHAR(5)
abc | a | abc | abc

SELECT
  CONCAT(CAST('a' AS VARCHAR(3)), 'bc'),
  CONCAT_WS('-', 'a', CAST(NULL AS STRING), '', 'b'),
  CONCAT_WS('-', 'a', 'bc', 'd'),
  CONCAT_WS(CAST(NULL AS STRING), 'a');
---- types
STRING | STRING | STRING | STRING
abc | a--b | a-bc-d | NULL

SELECT SPLIT('a,b,,', ','), SPLIT('', ','), CARDINALITY(SPLIT('', ',')), SPLIT('abc', ''), SPLIT('a.b', '.');
---- types
ARRAY<STRING> | ARRAY<STRING> | INT | ARRAY<STRING> | ARRAY<STRING>
[a, b, , ] | [] | 0 | [a, b, c] | [a, b]

SELECT
  SPLIT_INDEX('a,b,,c', ',', 2),
  SPLIT_INDEX('a,b', ',', -1),
  SPLIT_INDEX('a::b', '::', 1),
  SPLIT_INDEX('a,b', 44, 1),
  SPLIT_INDEX('a b', '', 1);
---- types
STRING | STRING | STRING | STRING | STRING
 | NULL | b | b | b

SELECT STR_TO_MAP('a=1,b=2'), STR_TO_MAP('a:1;b', ';', ':'), STR_TO_MAP('a=1=2,,');
---- types
MAP<STRING, STRING> | MAP<STRING, STRING> | MAP<STRING, STRING>
{a=1, b=2} | {a=1, b=NULL} | {a=1=2}

SELECT STR_TO_MAP(''), STR_TO_MAP('a:1|b:2', '\|', ':'), STR_TO_MAP('a=1, b=');
---- types
MAP<STRING, STRING> | MAP<STRING, STRING> | MAP<STRING, STRING>
{} | {a=1, b=2} | {a=1,  b=}

SELECT STARTSWITH('abc', ''), ENDSWITH('abc', 'bc'), STARTSWITH(x'0102', x'01'), ENDSWITH(x'02', x'0102');
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | TRUE | TRUE | FALSE

SELECT ELT(2, 'a', 'bc'), ELT(3, 'a', 'bc'), ELT(1, x'61', x'6263');
---- types
VARCHAR(2) | VARCHAR(2) | VARBINARY(2)
bc | NULL | a
