import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect, type Connection, SqlError } from "../../src/index.js";
import { TestCluster } from "../support/cluster.js";
import { weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { AWKWARD, COLUMNS, each, ENTRIES, entriesOf, literal, name, ROW, ROW_QUERY } from "./awkward.js";

const NESTED = `SELECT CAST(ROW(${each(literal)}) AS ROW<${COLUMNS}>) AS r,
  MAP[${each((text) => `CAST(${literal(text)} AS STRING), CAST(${literal(text)} AS STRING)`)}] AS m`;
const TERMINAL_CONTROLS = /[^\P{Cc}\n]|\u2028/u;

describe.each(["in this process", "on a cluster"])("%s", (where) => {
  let db: Connection;
  let cluster: TestCluster | undefined;
  beforeAll(async () => {
    if (where === "on a cluster") cluster = await new TestCluster({ taskManagers: [1] }).start();
    db = await connect({ target: cluster?.url, onNotice() {} });
  });
  afterAll(async () => {
    await db.close();
    await cluster?.close();
  });

  test("rows, ROWs and MAPs have each name as their own", async () => {
    const [row] = await db.rows(ROW_QUERY);
    const [{ r, m }] = await db.rows(NESTED);
    for (const object of [row, r]) {
      expect(entriesOf(object)).toEqual(ENTRIES);
      expect(Object.getPrototypeOf(object)).toBe(Object.prototype);
    }
    expect([...(m as Map<string, string>)]).toEqual(AWKWARD.map((text) => [text, text]));
  });

  test("an Arrow table has the names, and can be registered again", async () => {
    const table = await db.query(ROW_QUERY);
    expect(AWKWARD.map((text) => table.getChild(text)!.get(0))).toEqual(AWKWARD);
    await db.registerTable("__proto__", table);
    expect(entriesOf((await db.rows("TABLE __proto__"))[0])).toEqual(ENTRIES);
    await db.registerTable("nested", await db.query(NESTED));
    expect(entriesOf((await db.rows("TABLE nested"))[0].r)).toEqual(ENTRIES);
  });

  test("objects and parameters go in as they are", async () => {
    const table = "`; DROP TABLE t; --\n";
    await db.registerTable(table, [ROW, {}]);
    const rows = await db.rows(`SELECT * FROM ${name(table)} ORDER BY __proto__ NULLS LAST`);
    expect(rows.map(entriesOf)).toEqual([ENTRIES, ENTRIES.map(([key]) => [key, null])]);
    const [row] = await db.rows(`SELECT ${each((text) => `? AS ${name(text)}`)}`, AWKWARD);
    expect(entriesOf(row)).toEqual(ENTRIES);
  });

  test("a function takes and gives such fields, under such a name", async () => {
    const path = join(temporaryDirectory(), "it's ${x} %41?.mjs");
    const type = JSON.stringify(`ROW<${COLUMNS}>`);
    const evaluate = "(row) => Object.fromEntries(Object.entries(row))";
    writeFileSync(path, `export default { parameters: [${type}], returns: ${type}, evaluate: ${evaluate} }`);
    for (const each of ["__proto__", "constructor", "*/ ${x}"].map(name)) {
      await db.execute(`CREATE FUNCTION ${each} AS ${literal(path)} LANGUAGE JAVASCRIPT`);
      expect(entriesOf((await db.rows(`SELECT ${each}(r) AS r FROM (${NESTED})`))[0].r)).toEqual(ENTRIES);
    }
  });

  test.each(["__proto__", "constructor"])("%s is no option, connector, format, zone or function", async (word) => {
    const table = (options: string, columns = "a INT") =>
      `DROP TABLE IF EXISTS t; CREATE TABLE t (${columns}) WITH (${options}); SELECT * FROM t LIMIT 1`;
    for (const sql of [
      `SET '${word}' = 'x'`,
      `RESET '${word}'`,
      `SET 'table.local-time-zone' = '${word}'`,
      table(`'connector' = '${word}'`),
      table(`'connector' = 'datagen', '${word}' = 'x'`),
      table(`'connector' = 'datagen', 'fields.${word}.kind' = 'random'`),
      table("'connector' = 'filesystem', 'path' = '.', 'format' = 'csv'", `a INT, b INT METADATA FROM '${word}'`),
      table(`'connector' = 'filesystem', 'path' = '.', 'format' = '${word}'`),
      table("'connector' = 'datagen'").replace("LIMIT 1", `/*+ OPTIONS('${word}' = 'x') */ LIMIT 1`),
      `SELECT CAST(1 AS ${word})`,
      `SELECT ${word}.a FROM (SELECT 1 AS a)`,
    ]) {
      const error = await db.rows(sql).catch((thrown) => thrown);
      expect.soft(error, sql).toBeInstanceOf(SqlError);
      expect.soft(String(error.message).split("\n")[0], sql).toContain(word);
    }
    const options = Object.fromEntries([[word, "x"]]);
    await expect(connect({ target: cluster?.url, options }).then((other) => other.rows("SELECT 1"))).rejects.toThrow(
      // The HTTP server refuses this key in any body.
      cluster !== undefined && word === "__proto__" ? "not valid JSON" : word,
    );
  });

  test.runIf(where === "on a cluster")("the routes give a job's name back", async () => {
    const jobName = AWKWARD.join("");
    await db.rows(`SET 'pipeline.name' = ${literal(jobName)}; SELECT 1`);
    const { jobs } = await cluster!.rest("/jobs/overview");
    expect(jobs.map((job) => job.name)).toContain(jobName);
  });
});

test("the command line prints JSON that reads back, and nothing that a terminal would act on", async () => {
  const script = `${ROW_QUERY}; ${NESTED};`;
  const run = (text: string, ...flags: string[]) => {
    const path = join(temporaryDirectory(), "script.sql");
    writeFileSync(path, text);
    return weir(["run", ...flags, path]);
  };
  const { stdout } = await run(script, "--format", "jsonl");
  expect(stdout).not.toMatch(TERMINAL_CONTROLS);
  const [row, { r, m }] = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([row, r, m].map(entriesOf)).toEqual([ENTRIES, ENTRIES, ENTRIES]);

  const shown =
    await run(`${script} CREATE VIEW v AS ${ROW_QUERY}; DESCRIBE v; SHOW CREATE VIEW v; EXPLAIN SELECT * FROM v;
      SELECT ${name(AWKWARD.join(""))} FROM v;`);
  expect(shown.stderr).toContain("Unknown column");
  expect(shown.stdout + shown.stderr).not.toMatch(TERMINAL_CONTROLS);
});
