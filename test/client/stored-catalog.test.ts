import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Session } from "../../src/client/session.js";
import { StoredCatalog } from "../../src/client/stored-catalog/stored-catalog.js";
import { weir } from "../support/processes.js";
import { runSql, temporaryDirectory } from "../support/sessions.js";

const NOWHERE = "WITH ('connector' = 'blackhole')";

/** A new run on the folder, by default from a new working directory. */
function open(folder: string, directory = temporaryDirectory()) {
  const session = new Session({ directory, store: new StoredCatalog(folder) });
  onTestFinished(() => session.close());
  const run = (text: string) => runSql(session, text);
  return Object.assign(async (text: string) => (await run(text)).rows.flat(), { run });
}

test("tables, views and functions mean the same in a later run from another folder", async () => {
  const [folder, home] = [temporaryDirectory(), temporaryDirectory()];
  writeFileSync(join(home, "sales.csv"), "item;price\ntea;3\n");
  writeFileSync(join(home, "f.mjs"), "export default { parameters: ['INT'], returns: 'INT', evaluate: (n) => 2 * n }");
  const first = open(folder, home);
  await first(`CREATE DATABASE shop;
    CREATE TABLE shop.\`../t\` WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv') AS SELECT 21 AS n;
    CREATE FUNCTION twice AS 'f.mjs' LANGUAGE JAVASCRIPT;
    CREATE VIEW v AS SELECT item, twice(n) FROM 'sales.csv', shop.\`../t\`;
    CREATE VIEW V AS SELECT INTERVAL '1' DAY AS i, MAP['a', ARRAY[ROW(1.5, x'00')]] AS m;`);
  const second = open(folder);
  expect(await second("SELECT * FROM v")).toEqual(["tea", "42"]);
  expect(await second("DESCRIBE V")).toEqual(await first("DESCRIBE V"));
  await second("DROP DATABASE shop CASCADE; DROP VIEW v; DROP VIEW V; DROP FUNCTION twice");
  expect(readdirSync(folder)).toEqual([]);
  expect([await first("SHOW DATABASES"), await first("SHOW USER FUNCTIONS")]).toEqual([["default_database"], []]);
});

test("temporary tables and tables in memory are not kept, and the latter say so", async () => {
  const folder = temporaryDirectory();
  const sql = open(folder);
  await sql(`CREATE TABLE m (n INT) ${NOWHERE}`);
  const { warnings } = await sql.run(`CREATE TEMPORARY TABLE t (n INT) ${NOWHERE}; REPLACE TABLE m AS SELECT 1 AS n`);
  expect(warnings).toEqual([expect.stringContaining("'m' is held in memory, and is not kept")]);
  const other = open(folder);
  expect(await other("SHOW TABLES")).toEqual([]);
  await other(`CREATE TABLE m (s STRING) ${NOWHERE}`);
  expect(await sql("SELECT * FROM m")).toEqual(["1"]);
  expect(await sql("DROP TABLE m; DESCRIBE m")).toContain("STRING");
});

test("a secret is refused before anything runs, and a reference is kept", async () => {
  const folder = temporaryDirectory();
  const sql = open(folder);
  await sql("CREATE TABLE t (n INT) WITH ('connector' = 'kafka', 'password' = '${env:KEY}')");
  for (const text of [
    "CREATE TABLE u (n INT) WITH ('connector' = 'kafka', 'password' = 'hunter2')",
    "CREATE TABLE u WITH ('connector' = 'kafka', 'url' = 'http://me:hunter2@127.0.0.1') AS SELECT 1 AS n",
    "CREATE VIEW u AS SELECT * FROM t /*+ OPTIONS('password' = 'hunter2') */",
  ]) {
    await expect(sql(text)).rejects.toThrow(/^(?![^]*hunter2).*holds a secret. Write \$\{env:NAME\}/);
  }
  await expect(sql("CREATE VIEW u AS SELECT * FROM t /*+ OPTIONS('path' = 'a') */")).rejects.toThrow("relative path");
  expect(await sql("SHOW TABLES")).toEqual(["t"]);
  expect((await open(folder)("SHOW CREATE TABLE t"))[0]).toContain("'password' = '${env:KEY}'");
});

test("two processes lose none of each other's tables, and each name is created once", async () => {
  const folder = temporaryDirectory();
  const names = Array.from({ length: 40 }, (_, at) => `t${at}`);
  const create = (name: string) => `CREATE TABLE ${name} (n INT) ${NOWHERE};\n`;
  const runs = await Promise.all(
    ["a", "b"].map((own) =>
      weir(["--catalog", folder], { input: names.map((name) => create(name) + create(own + name)).join("") }),
    ),
  );
  const errors = runs.flatMap(({ stderr }) => stderr.match(/^Error.*/gm) ?? []);
  expect(errors).toEqual(names.map(() => expect.stringContaining("already exists")));
  expect(await open(folder)("SHOW TABLES")).toHaveLength(3 * names.length);
});

test("of two statements that both found a name free, the later fails unless it has IF NOT EXISTS", async () => {
  const folder = temporaryDirectory();
  const stale = new StoredCatalog(folder);
  stale.refresh = () => undefined;
  const session = new Session({ store: stale });
  onTestFinished(() => session.close());
  await open(folder)("CREATE VIEW v AS SELECT 1 AS n");
  await expect(runSql(session, "CREATE VIEW v AS SELECT 2 AS n")).rejects.toThrow("another process has created it");
  await runSql(session, "CREATE VIEW IF NOT EXISTS v AS SELECT 2 AS n");
  expect(await open(folder)("SELECT * FROM v")).toEqual(["1"]);
});

test("version 1 opens, and a newer or a corrupt file is named", async () => {
  const folder = temporaryDirectory();
  cpSync(join(import.meta.dirname, "fixtures", "catalog-v1"), folder, { recursive: true });
  const sql = open(folder);
  expect(await sql("SELECT * FROM total")).toEqual(["24"]);
  expect((await sql("SHOW CREATE TABLE shop.events"))[0]).toMatch(/METADATA FROM 'timestamp' VIRTUAL[^]*WATERMARK/);
  expect(await sql("DESCRIBE sales")).toContain("price");
  const file = join(folder, readdirSync(folder)[0]);
  writeFileSync(file, readFileSync(file, "utf8").replace('"version": 1', '"version": 22'));
  await expect(sql("SHOW TABLES")).rejects.toThrow(`${file} has version 22`);
  writeFileSync(file, "{");
  expect(() => open(folder)).toThrow(`${file} is corrupt`);
});
