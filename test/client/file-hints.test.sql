-- An OPTIONS hint on a path takes part in inferring its columns.
SELECT * FROM 'fixtures/two-ways.csv' /*+ OPTIONS('csv.field-delimiter' = ';') */;
---- types
BIGINT | DOUBLE
1 | 2.3

SELECT * FROM 'fixtures/two-ways.txt' /*+ OPTIONS('format' = 'csv', 'csv.field-delimiter' = ',') */;
---- types
STRING | BIGINT
1;2 | 3

SELECT * FROM 'fixtures/two-ways.csv' /*+ OPTIONS('csv.field-delimeter' = ';') */;
---- error
Did you mean 'csv.field-delimiter'?
