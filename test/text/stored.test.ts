import { mkdirSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Session } from "../../src/client/session.js";
import { StoredCatalog } from "../../src/client/stored-catalog/stored-catalog.js";
import { folderNameOf } from "../../src/runtime/checkpoint/checkpoint-files.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { AWKWARD, COLUMNS, each, literal, name, ROW_QUERY, VALUES_QUERY } from "./awkward.js";

const ALL = AWKWARD.join("");
const files = (path: string, format: string, more = "") =>
  `WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = '${format}'${more})`;

/** A working folder so deep in another that whatever climbed out of it would show. */
function enclosed() {
  const root = temporaryDirectory();
  const inside = join("a", "b", "c", "work");
  mkdirSync(join(root, inside), { recursive: true });
  const session = openSession({ directory: join(root, inside) });
  return {
    directory: join(root, inside),
    run: (sql: string) => runSql(session, sql),
    outside: (...allowed: string[]) =>
      (readdirSync(root, { recursive: true }) as string[]).filter(
        (path) => !inside.startsWith(path) && !allowed.some((each) => (path + sep).startsWith(join(inside, each, sep))),
      ),
  };
}

const DEFINITIONS = `
  CREATE DATABASE ${name(ALL)};
  CREATE TABLE ${name(ALL)}.${name(ALL)} (
    ${each((text) => `${name(text)} STRING COMMENT ${literal(text)}`)},
    nested ROW<${COLUMNS}>,
    computed AS ${name("*/ throw 1; /*")} || ${literal(ALL)},
    meta STRING METADATA FROM ${literal(ALL)} VIRTUAL,
    PRIMARY KEY (__proto__, ${name("`tick`")}) NOT ENFORCED
  ) COMMENT ${literal(ALL)} PARTITIONED BY (constructor, ${name("../../up")})
  WITH ('connector' = 'filesystem', ${each((text) => `${literal(text)} = ${literal(text)}`)});
  CREATE VIEW __proto__ COMMENT ${literal(ALL)} AS ${ROW_QUERY} -- a comment
  ;`;

async function shownBy(session: Session) {
  const show = async (what: string) => (await runSql(session, `SHOW CREATE ${what}`)).rows[0][0];
  return [await show(`TABLE ${name(ALL)}.${name(ALL)}`), await show("VIEW __proto__")];
}

test("SHOW CREATE gives statements that create the same again", async () => {
  const [first, second] = [openSession(), openSession()];
  await runSql(first, DEFINITIONS);
  const shown = await shownBy(first);
  for (const text of AWKWARD) expect(shown[0]).toContain(`${literal(text)} = ${literal(text)}`);
  await runSql(second, `CREATE DATABASE ${name(ALL)}; ${shown.join(";")}`);
  expect(await shownBy(second)).toEqual(shown);
  expect(await runSql(second, "TABLE __proto__")).toMatchObject({ names: AWKWARD, rows: [AWKWARD] });
});

test("a catalog keeps every name and option, inside its folder", async () => {
  const { directory, outside } = enclosed();
  const [first, second] = [0, 1].map(
    () => new Session({ directory, store: new StoredCatalog(join(directory, "kept")) }),
  );
  onTestFinished(async () => void (await Promise.all([first.close(), second.close()])));
  await runSql(first, DEFINITIONS + each((text) => `CREATE VIEW IF NOT EXISTS ${name(text)} AS SELECT 1`, ";"));
  expect(await shownBy(second)).toEqual(await shownBy(first));
  expect((await runSql(second, "SHOW VIEWS")).rows.flat()).toEqual(AWKWARD.toSorted());
  expect(outside("kept")).toEqual([]);
});

test.each(["csv", "json", "parquet", "arrow"])("%s files keep names and values", async (format) => {
  const { run } = enclosed();
  const header = format === "csv" ? ", 'csv.header' = 'true'" : "";
  await run(`CREATE TABLE t ${files(`t.${format}`, format, header)} AS ${ROW_QUERY}`);
  expect(await run("TABLE t")).toMatchObject({ names: AWKWARD, rows: [AWKWARD] });
  if (format === "csv") return;
  expect(await run(`SELECT ${each(name)} FROM 't.${format}'`)).toMatchObject({ rows: [AWKWARD] });
  await run(`CREATE TABLE n ${files("n", format)} AS SELECT CAST(ROW(${each(literal)}) AS ROW<${COLUMNS}>) AS r`);
  expect((await run(`SELECT ${each((text) => `r.${name(text)}`)} FROM n`)).rows).toEqual([AWKWARD]);
});

describe.each(["batch", "streaming"])("partitions in %s", (mode) => {
  const setMode = `SET 'execution.runtime-mode' = '${mode}';`;

  test("values stay inside the table, and read back", async () => {
    const { run, outside } = enclosed();
    await run(`${setMode} CREATE TABLE t (s STRING, n INT) PARTITIONED BY (s) ${files("t", "csv")};
      INSERT INTO t ${VALUES_QUERY}`);
    const expected = AWKWARD.map((text, n) => [text, String(n)]);
    expect((await run("TABLE t")).rows.sort()).toEqual(expected.toSorted());
    expect((await run(`SELECT s, n FROM t WHERE s IN (${each(literal)})`)).rows.sort()).toEqual(expected.toSorted());
    expect(outside("t")).toEqual([]);
  });

  test("so do keys", async () => {
    const { run, outside } = enclosed();
    await run(`${setMode} CREATE TABLE t (${COLUMNS}, n INT) PARTITIONED BY (${each(name)}) ${files("t", "csv")};
      INSERT INTO t ${ROW_QUERY}, 1`);
    expect((await run("TABLE t")).rows).toEqual([[...AWKWARD, "1"]]);
    expect(outside("t")).toEqual([]);
  });
});

test.each([
  ["__proto__", ".."],
  ["constructor", "/../../.."],
])("overwriting the partition %s = %s leaves the others", async (key, value) => {
  const { run, outside } = enclosed();
  await run(`CREATE TABLE t (outer_key STRING, ${key} STRING, n INT) PARTITIONED BY (outer_key, ${key}) ${files("t", "csv")};
    INSERT INTO t VALUES ('a', '${value}', 1), ('a', 'other', 2), ('b', 'other', 3);
    INSERT OVERWRITE t PARTITION (outer_key = 'a', ${key} = '${value}') SELECT 4;
    INSERT OVERWRITE t PARTITION (outer_key = 'b') SELECT 'other', 5`);
  expect((await run("SELECT n FROM t ORDER BY n")).rows.flat()).toEqual(["2", "4", "5"]);
  expect(outside("t")).toEqual([]);
});

test("each job's name is one folder of its own among the checkpoints", async () => {
  const { directory, run, outside } = enclosed();
  const jobs = ["../../up", "..", "/rooted", "%2Frooted", ALL];
  const insert = (job: string, n: number) => `SET 'pipeline.name' = ${literal(job)}; INSERT INTO t VALUES (${n})`;
  const script = `SET 'execution.runtime-mode' = 'streaming'; SET 'execution.checkpointing.dir' = 'kept';
    CREATE TABLE t (n INT) ${files("t", "csv")}; ${jobs.map(insert).join(";")}; SELECT COUNT(DISTINCT n) FROM t`;
  expect((await run(script)).rows).toEqual([[String(jobs.length)]]);
  expect(readdirSync(join(directory, "kept"))).toEqual(expect.arrayContaining(jobs.map(folderNameOf)));
  expect(new Set(jobs.map(folderNameOf)).size).toBe(jobs.length);
  expect(outside("t", "kept")).toEqual([]);
});
