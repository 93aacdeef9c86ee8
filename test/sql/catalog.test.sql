CREATE TABLE events (
  id BIGINT COMMENT 'it''s unique',
  ts TIMESTAMP(3),
  file STRING METADATA FROM 'file.name' VIRTUAL,
  next AS id + 1,
  region STRING,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND,
  CONSTRAINT pk PRIMARY KEY (id) NOT ENFORCED
) COMMENT 'clicks' PARTITIONED BY (region) WITH (
  'connector' = 'filesystem', 'path' = 'ftp://me:hunter2@localhost/x', 's3.secret-key' = 'hunter2', '__proto__' = 'x'
);

DESCRIBE events;
---- ordered
id | BIGINT | FALSE | PRI(id) | NULL | NULL | it's unique
ts | TIMESTAMP(3) | TRUE | NULL | NULL | ts - INTERVAL '5' SECOND | NULL
file | STRING | TRUE | NULL | METADATA FROM 'file.name' VIRTUAL | NULL | NULL
next | BIGINT | TRUE | NULL | AS id + 1 | NULL | NULL
region | STRING | TRUE | NULL | NULL | NULL | NULL

SHOW COLUMNS FROM events NOT LIKE '%i%';
---- ordered
ts | TIMESTAMP(3) | TRUE | NULL | NULL | ts - INTERVAL '5' SECOND | NULL
next | BIGINT | TRUE | NULL | AS id + 1 | NULL | NULL

SHOW CREATE TABLE events;
---- ordered
CREATE TABLE `default_catalog`.`default_database`.`events` (
  `id` BIGINT NOT NULL COMMENT 'it''s unique',
  `ts` TIMESTAMP(3),
  `file` STRING METADATA FROM 'file.name' VIRTUAL,
  `next` AS id + 1,
  `region` STRING,
  WATERMARK FOR `ts` AS ts - INTERVAL '5' SECOND,
  PRIMARY KEY (`id`) NOT ENFORCED
)
COMMENT 'clicks'
PARTITIONED BY (`region`)
WITH (
  'connector' = 'filesystem',
  'path' = 'ftp://me:******@localhost/x',
  's3.secret-key' = '******',
  '__proto__' = 'x'
)

CREATE TEMPORARY TABLE copy (next AS id + 2, more INT) WITH ('connector' = 'blackhole')
LIKE events (EXCLUDING ALL, OVERWRITING GENERATED, INCLUDING PARTITIONS);

SHOW CREATE TABLE copy;
---- ordered
CREATE TEMPORARY TABLE `default_catalog`.`default_database`.`copy` (
  `id` BIGINT NOT NULL COMMENT 'it''s unique',
  `ts` TIMESTAMP(3),
  `next` AS id + 2,
  `region` STRING,
  `more` INT
)
PARTITIONED BY (`region`)
WITH (
  'connector' = 'blackhole'
)

CREATE TABLE clash WITH ('path' = 'y') LIKE events (INCLUDING OPTIONS);
---- error
already has the option 'path'

-- A view keeps the database that was current when it was created.
CREATE TABLE t AS SELECT 'default' AS place;

CREATE DATABASE other;

CREATE VIEW other.v (origin) COMMENT 'seen from afar' AS SELECT place FROM t;

USE default_catalog.other;

CREATE TABLE t AS SELECT 'other' AS place;

SELECT origin, other.t.place, default_database.t.place FROM v, t, default_database.t;
----
default | other | default

SHOW CREATE VIEW v;
---- ordered
CREATE VIEW `default_catalog`.`other`.`v` (
  `origin`
)
COMMENT 'seen from afar'
AS SELECT place FROM t

SHOW CURRENT DATABASE;
----
other

SHOW TABLES;
---- ordered
t
v

SHOW VIEWS;
---- ordered
v

SHOW TABLES FROM default_database ILIKE 'E%';
---- ordered
events

SHOW FUNCTIONS LIKE 'UPP%';
---- ordered
UPPER

SHOW CATALOGS;
----
default_catalog

-- A temporary table hides a permanent one, and has rows of its own.
CREATE TEMPORARY TABLE t AS SELECT 'temporary' AS place;

TABLE t;
----
temporary

DROP TABLE t;
---- error
Use DROP TEMPORARY TABLE first

DROP TEMPORARY TABLE t;

TABLE t;
----
other

USE default_database;

DROP DATABASE other;
---- error
Add CASCADE

DROP DATABASE other CASCADE;

DROP VIEW IF EXISTS other.v;

SHOW DATABASES;
---- ordered
default_database
