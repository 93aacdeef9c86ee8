-- Encodings, hashes, URLs and PRINTF. Apache Flink 2.1.0 gave every expected value and type.
-- defaults only

SELECT ASCII(''), ASCII('é'), ASCII('abc'), CHR(97);
---- types
INT | INT | INT | STRING
0 | -61 | 97 | a

SELECT CHR(353), CHR(-1), CHR(233), CHAR_LENGTH(CHR(256));
---- types
STRING | STRING | STRING | INT
a |  | é | 1

SELECT TO_BASE64('é'), TO_BASE64(x'FF00'), FROM_BASE64('w6k=');
---- types
STRING | STRING | STRING
w6k= | /wA= | é

SELECT FROM_BASE64('w6k'), FROM_BASE64(''), FROM_BASE64(x'59513D3D');
---- types
STRING | STRING | STRING
é |  | a

SELECT
  TO_BASE64(ENCODE('é', 'ISO-8859-1')),
  TO_BASE64(ENCODE('é', 'UTF-16')),
  TO_BASE64(ENCODE('é', 'UTF-16LE')),
  DECODE(ENCODE('é', 'US-ASCII'), 'US-ASCII'),
  DECODE(x'00E9', 'UTF-16BE');
---- types
STRING | STRING | STRING | STRING | STRING
6Q== | /v8A6Q== | 6QA= | ? | é

SELECT DECODE(x'FFFEE900', 'utf-16'), DECODE(x'E9', 'ISO-8859-1'), DECODE(x'E9', 'US-ASCII'), DECODE(x'E9', 'UTF-8');
---- types
STRING | STRING | STRING | STRING
é | é | � | �

SELECT MD5(''), SHA1('a'), SHA224('a'), SHA384('a');
---- types
CHAR(32) | CHAR(40) | CHAR(56) | CHAR(96)
d41d8cd98f00b204e9800998ecf8427e | 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8 | abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5 | 54a59b9f22b0b80880d8427e548b7c23abd873486e1f035dce9cd697e85175033caa88e6d57bc35efae0b5afd3145f31

SELECT SHA512('a'), SHA2('a', 256), SHA2('a', 224), MD5(x'61');
---- types
CHAR(128) | VARCHAR(128) | VARCHAR(128) | CHAR(32)
1f40fc92da241694750979ee6cf582f2d5d7d28e18335de05abc54d0560e0f5302860c652bf08d560252aa5e74210546f369fbbbce8c12cfc7957b2652fe9a75 | ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb | abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5 | 0cc175b9c0f1b6a831c399e269772661

SELECT HASH_CODE('hello world'), HASH_CODE('polygenelubricants'), HASH_CODE(-5), HASH_CODE(TRUE), HASH_CODE(9000000000);
---- types
INT | INT | INT | INT | INT
1794106052 | -2147483648 | -5 | 1231 | 410065410

SELECT URL_ENCODE('a b&é*~-_.!'), URL_DECODE('a+b%26%C3%A9'), URL_DECODE('%zz'), URL_DECODE('%C3'), URL_DECODE('100%');
---- types
STRING | STRING | STRING | STRING | STRING
a+b%26%C3%A9*%7E-_.%21 | a b&é | NULL | � | NULL

SELECT
  PARSE_URL('http://u:p@Host.com:80/a/b?x=1&y=%20#r', 'HOST'),
  PARSE_URL('http://u:p@h:80/a/b?x=1&y=%20#r', 'AUTHORITY'),
  PARSE_URL('http://u:p@h:80/a/b?x=1#r', 'FILE');
---- types
STRING | STRING | STRING
Host.com | u:p@h:80 | /a/b?x=1

SELECT
  PARSE_URL('http://u:p@h/a#r', 'USERINFO'),
  PARSE_URL('http://h/a#r', 'REF'),
  PARSE_URL('http://h?x=1&y=%20', 'QUERY', 'y');
---- types
STRING | STRING | STRING
u:p | r | %20

SELECT
  PARSE_URL('http://h', 'PATH'),
  PARSE_URL('http://h', 'QUERY'),
  PARSE_URL('http://h', 'host'),
  PARSE_URL('s3://h/a', 'HOST'),
  PARSE_URL('HTTP://h/a/../b c', 'PATH');
---- types
STRING | STRING | STRING | STRING | STRING
 | NULL | NULL | NULL | /a/../b c

SELECT
  PARSE_URL('HTTP://h', 'PROTOCOL'),
  PARSE_URL('http://h:x/', 'HOST'),
  PARSE_URL('http://[::1]:8/', 'HOST'),
  PARSE_URL('file:/a', 'HOST'),
  PARSE_URL('http://h?x=1', 'HOST', 'x');
---- types
STRING | STRING | STRING | STRING | STRING
http | NULL | [::1] |  | NULL

SELECT
  PRINTF('%s and %d%%', 'a', 5),
  PRINTF('%5d|%-5d|%05d|%+d|%,d', 1, 2, -3, 4, 1234567),
  PRINTF('%.2f|%8.3f|%e|%f', 1.005e0, 2.5e0, 12345.678e0, 1e0),
  PRINTF('%x|%X|%o', 255, -1, 8);
---- types
STRING | STRING | STRING | STRING
a and 5% |     1|2    |-0003|+4|1,234,567 | 1.01|   2.500|1.234568e+04|1.000000 | ff|FFFFFFFF|10

SELECT
  PRINTF('%2$s %1$s %<s', 'a', 'b'),
  PRINTF('%b|%S|%.2s|%5s', TRUE, 'a', 'abc', 'x'),
  PRINTF('%d', 'a'),
  PRINTF('%s %s', 'a');
---- types
STRING | STRING | STRING | STRING
b a a | true|A|ab|    x | NULL | NULL

SELECT
  PRINTF('%s|%d', CAST(NULL AS STRING), CAST(NULL AS INT)),
  PRINTF('%s %s %s', 1.50, 1e0, TRUE),
  PRINTF('%c', 97),
  PRINTF('%g|%(d|% d|%#x', 1234.5678e0, -5, 5, 255);
---- types
STRING | STRING | STRING | STRING
null|null | 1.50 1.0 true | a | 1234.57|(5)| 5|0xff
