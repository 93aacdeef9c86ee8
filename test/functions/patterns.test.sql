-- LIKE, SIMILAR TO and regular expressions. Apache Flink 2.1.0 gave every expected value and type.
-- defaults only

SELECT 'a\b' LIKE 'a\b', 'a_' LIKE 'a\_', 'a\x' LIKE 'a\_', 'a%' LIKE 'a\%', 'a😀b' LIKE 'a_b';
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | TRUE | FALSE | FALSE | TRUE

SELECT 'ab' LIKE 'ab%b', '' LIKE '', 'a!' LIKE 'a!!' ESCAPE '!', 'abcbd' LIKE '%b_';
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
FALSE | TRUE | TRUE | TRUE

SELECT
  'abc' SIMILAR TO 'a_c',
  'abc' SIMILAR TO 'a.c',
  'aab' SIMILAR TO 'a{2}b?',
  'b' SIMILAR TO '[^a]',
  'a1' SIMILAR TO '[[:ALPHA:]][[:DIGIT:]]';
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | TRUE | TRUE | TRUE | TRUE

SELECT 'a+' SIMILAR TO 'a!+' ESCAPE '!', 'ab' SIMILAR TO 'a|b', 'a$' SIMILAR TO 'a$', 'a1' SIMILAR TO 'a\d';
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | FALSE | TRUE | FALSE

SELECT REGEXP('abc', 'b'), REGEXP('abc', '^b'), REGEXP('abc', '('), REGEXP('ABC', '(?i)abc'), REGEXP('É', '(?i)é');
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | FALSE | FALSE | TRUE | FALSE

SELECT
  REGEXP('É', '(?iu)é'),
  REGEXP('aB', 'a(?i:b)'),
  REGEXP('a.b', '\Qa.b\E'),
  REGEXP('a' || CHR(10), 'a$'),
  REGEXP('a' || CHR(10), 'a\z');
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
TRUE | TRUE | TRUE | TRUE | FALSE

SELECT REGEXP('aa', 'a++a'), REGEXP('aa', '(?>a+)a'), REGEXP('a-b', 'a\-b'), REGEXP('ab', '(?x) a b # c');
---- types
BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
FALSE | FALSE | TRUE | TRUE

SELECT
  REGEXP_REPLACE('a1b22', '\d+', '$0\'),
  REGEXP_REPLACE('abc', '', '-'),
  REGEXP_REPLACE('abcde', '[a-e&&[^bd]]', '-'),
  REGEXP_REPLACE('a,é!', '\p{Punct}', '');
---- types
STRING | STRING | STRING | STRING
a$0\b$0\ | -a-b-c- | -b-d- | aé

SELECT
  REGEXP_REPLACE('aÉ1', '\p{L}', '-'),
  REGEXP_REPLACE('aЖ', '\p{IsCyrillic}', '-'),
  REGEXP_REPLACE('a]-b', '[]\w-]', '.'),
  REGEXP_REPLACE('a b', '[^\S]', '_');
---- types
STRING | STRING | STRING | STRING
--1 | a- | .... | a_b

SELECT REGEXP_REPLACE('abc', 'b*', '-'), REGEXP_REPLACE('é a', '\b', '|'), REGEXP_REPLACE('a{b}', '\{b}', '');
---- types
STRING | STRING | STRING
-a--c- | |é| |a| | a

SELECT
  REGEXP_EXTRACT('foobar', 'o(.)(a)', 2),
  REGEXP_EXTRACT('foobar', 'o(.)a'),
  REGEXP_EXTRACT('foobar', 'x', 0),
  REGEXP_EXTRACT('foobar', 'f(x)?', 1);
---- types
STRING | STRING | STRING | STRING
a | oba | NULL | NULL

SELECT
  REGEXP_EXTRACT('foobar', 'f', 3),
  REGEXP_EXTRACT('aab', '(a)++(b)', 2),
  REGEXP_EXTRACT('abb', '(?<x>b)\k<x>', 1),
  REGEXP_EXTRACT('abb', '(b)\1', 0);
---- types
STRING | STRING | STRING | STRING
NULL | b | b | bb

SELECT
  REGEXP_EXTRACT_ALL('1-2, 3-4', '(\d)-(\d)'),
  REGEXP_EXTRACT_ALL('1-2, 3-4', '(\d)-(\d)', 0),
  REGEXP_EXTRACT_ALL('ab', '\d');
---- types
ARRAY<STRING> | ARRAY<STRING> | ARRAY<STRING>
[1, 3] | [1-2, 3-4] | NULL

SELECT REGEXP_EXTRACT_ALL('ab', '(\d)'), REGEXP_EXTRACT_ALL('ab', '(a)|b'), REGEXP_EXTRACT_ALL('ab', '(a)', 2);
---- types
ARRAY<STRING> | ARRAY<STRING> | ARRAY<STRING>
[] | [a, NULL] | NULL

SELECT REGEXP_COUNT('abab', 'ab'), REGEXP_COUNT('ab', ''), REGEXP_COUNT('ab', '('), REGEXP_INSTR('abab', 'b');
---- types
INT | INT | INT | INT
2 | 3 | NULL | 2

SELECT REGEXP_INSTR('abab', 'x'), REGEXP_SUBSTR('a12b', '\d+'), REGEXP_SUBSTR('ab', '\d');
---- types
INT | STRING | STRING
0 | 12 | NULL

SELECT s LIKE p AS a, s SIMILAR TO p AS b FROM (VALUES ('a\x', 'a\_'), ('abc', '_b%'), ('a', '%%')) AS t (s, p);
---- types
BOOLEAN | BOOLEAN
FALSE | TRUE
TRUE | TRUE
TRUE | TRUE

SELECT
  REGEXP_REPLACE('a' || CHR(10) || 'b', '(?m)^', '>') = '>a' || CHR(10) || '>b',
  REGEXP_REPLACE('aBc', '(?i)[a-b]', '-'),
  REGEXP_REPLACE('aAb', '(?i)[^a]', '-');
---- types
BOOLEAN | STRING | STRING
TRUE | --c | aA-

SELECT REGEXP_REPLACE('a😀', '.', '-'), REGEXP_REPLACE('a b', '\x20|\u0061', '-'), REGEXP_REPLACE('ab', '(?<=a)b', '-');
---- types
STRING | STRING | STRING
-- | --b | a-

-- Without ESCAPE, a backslash is special only before an underscore.
SELECT s, s LIKE '%\_%' AS a,
  s LIKE 'a\_b' AS b,
  s LIKE '%\%%' AS c,
  s LIKE '%\\%' AS d,
  s LIKE '%\%' AS e,
  s LIKE 'a\__' AS f
FROM (VALUES ('a_b'), ('a\xb'), ('a%b'), ('a\\b'), ('axb')) AS t (s);
---- types
VARCHAR(4) | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN | BOOLEAN
a_b | TRUE | TRUE | FALSE | FALSE | FALSE | TRUE
a\xb | FALSE | FALSE | TRUE | FALSE | TRUE | FALSE
a%b | FALSE | FALSE | FALSE | FALSE | FALSE | FALSE
a\\b | FALSE | FALSE | TRUE | TRUE | TRUE | FALSE
axb | FALSE | FALSE | FALSE | FALSE | FALSE | FALSE
