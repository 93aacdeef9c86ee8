import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../server/support.js";
import { dropFile, publishedLines, timestamp, watched } from "../streams/support.js";
import { startCluster } from "../support/cluster.js";
import { ENDLESS_QUERY, weir } from "../support/processes.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

const files = (path: string) => `WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = 'csv')`;

function setUp() {
  const directory = temporaryDirectory();
  const session = openSession({ directory, settings: { "table.dml-sync": "false" } });
  const sql = async (text: string) => (await runSql(session, text)).rows;
  const statuses = async () => (await sql("SHOW JOBS")).map(([id, , status]) => [id, status]);
  return { directory, sql, statuses };
}

test("WITH DRAIN fires the open windows, and gives the savepoint", async () => {
  const { directory, sql, statuses } = setUp();
  dropFile(join(directory, "in"), "1.json", [{ t: timestamp(0) }, { t: timestamp(70_000) }]);
  const [[id]] = await sql(`
    SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'execution.checkpointing.interval' = '50 ms';
    SET 'parallelism.default' = '1';
    CREATE TABLE source (t TIMESTAMP(3), WATERMARK FOR t AS t) ${watched("in")};
    CREATE TABLE target (n BIGINT) ${files("out")};
    INSERT INTO target SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE source, DESCRIPTOR(t), INTERVAL '1' MINUTE))
    GROUP BY window_start, window_end`);
  await eventually(() => expect(publishedLines(join(directory, "out"))).toEqual(["1"]));
  await expect(sql(`STOP JOB '${id}' WITH SAVEPOINT`)).rejects.toThrow("A savepoint needs a folder");
  await expect(sql(`STOP JOB '${id}' WITH DRAIN`)).rejects.toThrow("SAVEPOINT");
  expect(await statuses()).toEqual([[id, "RUNNING"]]);
  const [[path]] = await sql(
    `SET 'execution.checkpointing.savepoint-dir' = 'saved'; STOP JOB '${id}' WITH SAVEPOINT WITH DRAIN`,
  );
  expect(existsSync(path)).toBe(true);
  expect(publishedLines(join(directory, "out"))).toEqual(["1", "1"]);
  expect(await statuses()).toEqual([[id, "FINISHED"]]);
  await expect(sql(`STOP JOB '${id}'`)).rejects.toThrow("has ended: it is FINISHED");
});

test("a batch runs beside later statements, and STOP JOB cancels it", async () => {
  const { directory, sql, statuses } = setUp();
  const [[id]] = await sql(`CREATE TABLE t (n BIGINT) ${files("out")}; INSERT INTO t ${ENDLESS_QUERY}`);
  await expect(sql(`STOP JOB '${id}' WITH SAVEPOINT`)).rejects.toThrow("not a running stream");
  await expect(sql("STOP JOB 'nope'")).rejects.toThrow("No running job has the name or id 'nope'");
  await sql(`STOP JOB '${id.slice(0, 6)}'`);
  expect(await statuses()).toEqual([[id, "CANCELED"]]);
  expect(publishedLines(join(directory, "out"))).toEqual([]);
});

test("a wrong INSERT fails at once, and CREATE TABLE AS is waited for", async () => {
  const { sql, statuses } = setUp();
  await expect(sql("INSERT INTO nope SELECT 1")).rejects.toThrow("Unknown table 'nope'");
  expect(await sql("CREATE TABLE t AS SELECT 7 AS n; SELECT * FROM t")).toEqual([["7"]]);
  expect(await statuses()).toEqual([]);
});

test("a script waits for its background jobs, and fails if one does", async () => {
  const cwd = temporaryDirectory();
  const script = `SET 'table.dml-sync' = 'false'; CREATE TABLE t (n INT) ${files("out")};
    INSERT INTO t SELECT 7; INSERT INTO t SELECT 1 / n FROM (VALUES (1), (0)) AS v (n)`;
  const { code, stderr } = await weir(["run", "-e", script], { cwd });
  expect([code, publishedLines(join(cwd, "out"))]).toEqual([1, ["7"]]);
  expect(stderr).toMatch(/Error: Job \w{32} failed/);
});

test("on a cluster, a batch in the background outlives its client", async () => {
  const cluster = await startCluster();
  const out = join(cluster.directory, "out");
  const first = await cluster.openSession({ "table.dml-sync": "false" });
  const [[id]] = (await runSql(first, `CREATE TABLE t (n INT) ${files(out)}; INSERT INTO t SELECT 7`)).rows;
  await first.close();
  await cluster.addTaskManager();
  const second = await cluster.openSession();
  await eventually(async () => {
    const [[listed, , status]] = (await runSql(second, "SHOW JOBS")).rows;
    expect([listed, status]).toEqual([id, "FINISHED"]);
  });
  expect(publishedLines(out)).toEqual(["7"]);
});
