-- defaults only
CREATE FUNCTION f AS 'fixtures/functions.mjs#slug' LANGUAGE JAVASCRIPT;
CREATE FUNCTION IF NOT EXISTS f AS 'nowhere.mjs' LANGUAGE JAVASCRIPT;

CREATE FUNCTION F AS 'fixtures/functions.mjs#slug' LANGUAGE JAVASCRIPT;
---- error
A function named 'f' already exists.

-- A temporary function hides a permanent one.
CREATE TEMPORARY FUNCTION f AS 'fixtures/functions.mjs#orNone' LANGUAGE JAVASCRIPT;
SELECT f('A');
----
A

DROP TEMPORARY FUNCTION f;
SELECT f('A');
----
a

-- A view keeps to its own database's function, and a system function is seen from all.
CREATE VIEW v AS SELECT f('A') AS a;
CREATE TEMPORARY SYSTEM FUNCTION is_even AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
CREATE DATABASE other;
USE other;
SHOW USER FUNCTIONS;
----
is_even

CREATE FUNCTION f AS 'fixtures/functions.mjs#orNone' LANGUAGE JAVASCRIPT;
SELECT a, f('A'), is_even(1) FROM default_database.v;
----
a | A | FALSE

SHOW FUNCTIONS ILIKE 'is_%e%';
----
IS_DECIMAL
is_even

USE default_database;
DROP DATABASE other;
---- error
not empty

DROP DATABASE other CASCADE;
CREATE DATABASE other;
DROP TEMPORARY SYSTEM FUNCTION is_even;
SHOW USER FUNCTIONS IN other;
----

DROP FUNCTION f;
DROP FUNCTION IF EXISTS f;
DROP FUNCTION f;
---- error
Unknown user function 'f'.

SELECT * FROM v;
---- error
Unknown function 'F'.

CREATE FUNCTION upper AS 'fixtures/functions.mjs#slug' LANGUAGE JAVASCRIPT;
---- error
'upper' is a built-in function.

CREATE FUNCTION f AS 'com.example.F' LANGUAGE JAVA;
---- error
Weir runs only functions in JavaScript.

CREATE FUNCTION f AS 'nowhere.mjs' LANGUAGE JAVASCRIPT;
---- error
nowhere.mjs: there is no such file.

CREATE FUNCTION f AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
---- error
it has no export 'f'. Add '#' and one of these to the path: bare,

CREATE FUNCTION bare AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
---- error
the export 'bare' must be an object

CREATE FUNCTION misspelt AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
---- error
has the unknown key 'determinstic'. Did you mean 'deterministic'?

CREATE FUNCTION untyped AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
---- error
in its declaration 'TEXTT'

CREATE FUNCTION waiting AS 'fixtures/functions.mjs' LANGUAGE JAVASCRIPT;
---- error
needs a function that is not async as 'evaluate'
