import { expect, test } from "vitest";
import { holdsSecret, maskSecrets } from "../../src/sql/catalog/secrets.js";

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
