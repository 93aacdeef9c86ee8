import { expect, test } from "vitest";
import { holdsSecret, maskSecrets } from "../../src/sql/catalog/secrets.js";
import { openSession, runSql } from "../support/sessions.js";

test.each([
  "WITH ('passwd' = 'hunter2', 'b' = 'c')",
  "WITH ('avro-confluent.basic-auth.user-info'='hunter2')",
  "WITH ('properties.ssl.keystore.key' = 'hunter2",
  "/*+ OPTIONS(password = 'hunter2') */",
  "WITH (`fs.azure.account.key` = 'hunter2')",
  "SET s3.secret-key=hunter2;",
  "set 's3.secret-key' = hunter2",
  "WITH ('url' = 'jdbc:db://me:hunter2@localhost/a')",
  "FROM 'https://localhost/a.csv?x=1&sig=hunter2' AS t",
])("the secret is starred out of %s", (text) => expect(maskSecrets(text)).toBe(text.replace("hunter2", "*******")));

test("a very long URL is no trouble", () => {
  const long = "a".repeat(12_000_000);
  expect(maskSecrets(`'x://${long}:b@c?sig=${long}'`, () => "*") === `'x://${long}:*@c?sig=*'`).toBe(true);
});

test("other text is left alone", () => {
  const text = "SET parallelism.default=4; SELECT 'a' = 'b', token = 1 FROM 'file:///a:b' WHERE name = 'password'";
  expect(maskSecrets(text)).toBe(text);
});

test.each([
  ["SET 's3.secret-key' 'hunter2'", true],
  ["WITH ('password': 'hunter2')", true],
  [`WITH ('password' = "hunter2")`, true],
  ["WITH ('password' = hunter2)", true],
  ["WITH ('password' = '${env:KEY}', 'topic' = 'tokens')", false],
  [`WITH ('sasl.jaas.config' = 'Plain required username="token" password="\${env:KEY}";')`, false],
  ["RESET 's3.secret-key';", false],
  ["SELECT * FROM 'tokens.csv' WHERE kind IN ('token', 'word')", false],
])("a slip in the syntax does not hide a secret from the history: %s", (text, expected) => {
  expect(holdsSecret(text)).toBe(expected);
});

test.each([
  "SET 's3.secret-key' 'hunter2'",
  "SET s3.secret-key hunter2",
  "CREATE TABLE t (a INT) WITH ('password': 'hunter2')",
  `CREATE TABLE t (a INT) WITH ('password' = "hunter2")`,
  "CREATE TABLE t (a INT) WITH ('password' = hunter2)",
  "CREATE TABLE t (a INT) WITH ('password' = 7hunter2)",
  "CREATE TABLE t (a INT) WITH (\n  'a' = 'b',\n  'password' =\n    hunter2\n)",
  "CREATE TABLE t (a INT) WITH ('password' = 'it'hunter2')",
  "CREATE TABLE t (a INT) WITH ('password = 'hunter2', 'a' = 'b'')",
  "CREATE TABLE t (a INT) WITH ('password' = hunter2', 'a' = 'b')",
  "CREATE TABLE t (a INT) WITH ('a' = 'b' 'password' == 'hunter2')",
  "CREATE TABLE t (a INTT) WITH (password = hunter2)",
  "SELECT * FROM t /*+ OPTIONS('token' = `hunter2`) */",
])("a syntax error does not show the secret of %j", async (sql) => {
  const { message } = await runSql(openSession(), sql).catch((error) => error);
  expect(message).toMatch(/at line \d, column \d+/);
  expect(message).not.toContain("hunter");
});

test.each([
  ["SELECT a, token FORM t", "'t'"],
  ["CREATE TABLE t (a INT) WITH ('topic' = 'tokens' oops)", "'oops'"],
  ["CREATE TABLE t WITH ('password' = 'x') AS SELECT (token = 1) a oops", "'oops'"],
])("other syntax errors name what they found: %s", async (sql, found) => {
  await expect(runSql(openSession(), sql)).rejects.toThrow(`but found ${found}`);
});
