import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { maskedValue } from "../../src/sql/catalog/secrets.js";
import { eventually } from "../server/support.js";
import { dropFile, publishedLines, watched } from "../streams/support.js";
import { startCluster } from "../support/cluster.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

afterEach(() => void vi.unstubAllEnvs());

const env = (name: string) => `\${env:${name}}`;
const csv = (more: string) => `WITH ('connector' = 'filesystem', 'format' = 'csv', ${more})`;

function setUp(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const directory = temporaryDirectory();
  const session = openSession({ directory });
  return { directory, sql: async (text: string) => (await runSql(session, text)).rows };
}

test("tables, hints and SET take values, and show references", async () => {
  const { directory, sql } = setUp({ PLACE: "hidden-place", MARK: ";", ZONE: "Asia/Tokyo" });
  await sql(`CREATE TABLE t ${csv(`'path' = '${env("PLACE")}/t'`)} AS SELECT 1 AS a`);
  expect(publishedLines(join(directory, "hidden-place/t"))).toEqual(["1"]);
  writeFileSync(join(directory, "f.csv"), "a;b\n1;2\n");
  await sql(`CREATE VIEW v AS SELECT b FROM 'f.csv' /*+ OPTIONS('csv.field-delimiter' = '${env("MARK")}') */`);
  expect(await sql("SELECT a, b FROM t, v")).toEqual([["1", "2"]]);
  expect(await sql(`SET 'table.local-time-zone' = '${env("ZONE")}'; SELECT TO_TIMESTAMP_LTZ(0, 3)`)).toEqual([
    ["1970-01-01 09:00:00.000"],
  ]);
  expect(await sql("SET")).toEqual([["table.local-time-zone", env("ZONE")]]);
  expect((await sql("SHOW CREATE TABLE t"))[0][0]).toContain(`'${env("PLACE")}/t'`);
  expect((await sql("EXPLAIN INSERT INTO t SELECT * FROM t"))[0][0]).not.toContain("hidden-place");
});

test("errors name the reference, whether they come from planning or from a task", async () => {
  const { directory, sql } = setUp({ FILE: "secret-name.csv", COUNT: "-3" });
  await sql(`CREATE TABLE t (a INT) ${csv(`'path' = '${env("FILE")}'`)}`);
  await expect(sql("SELECT * FROM t")).rejects.toThrow(join(directory, env("FILE")));
  writeFileSync(join(directory, "secret-name.csv"), "x\n");
  await expect(sql("SELECT * FROM t")).rejects.toThrow(env("FILE"));
  await expect(sql(`SET 'parallelism.default' = '${env("COUNT")}'`)).rejects.toThrow(`cannot be '${env("COUNT")}'`);
});

test("a missing variable or a malformed reference is an error, and $$ escapes", async () => {
  const { directory, sql } = setUp({ NESTED: env("ABSENT") });
  await sql(`CREATE TABLE t (a INT) ${csv(`'path' = '${env("ABSENT")}'`)}; CREATE VIEW v AS SELECT * FROM t`);
  await expect(sql("SELECT * FROM v")).rejects.toThrow(
    "'path' needs the environment variable ABSENT, which is not set",
  );
  await expect(sql("SET 'pipeline.name' = '${env:A B}'")).rejects.toThrow("malformed reference");
  await expect(sql(`SET 'pipeline.name' = '${env("toString")}'`)).rejects.toThrow("not set");
  await sql(`INSERT INTO t /*+ OPTIONS('path' = '$${env("A")}-${env("NESTED")}') */ SELECT 1`);
  expect(readdirSync(directory)).toEqual([`${env("A")}-${env("ABSENT")}`]);
});

test.each([
  ["password", env("P"), true],
  ["basic-auth.user-info", `me:${env("P")}`, true],
  ["basic-auth.user-info", `${env("U")}:hunter2`, false],
  ["sasl.jaas.config", `Plain required username="me" password="${env("P")}";`, true],
  ["sasl.jaas.config", `Plain required password="hunter2" username="${env("U")}";`, false],
  ["url", `http://${env("U")}:${env("P")}@127.0.0.1`, true],
  ["url", `http://${env("BOTH")}@127.0.0.1`, true],
  ["url", `http://${env("U")}:hunter2@127.0.0.1`, false],
])("%s = %s is shown: %s", (key, value, isShown) => {
  expect(maskedValue(key, value) === value).toBe(isShown);
  expect(maskedValue(key, value)).not.toContain("hunter2");
});

test("a cluster offers only the allowed variables, and resumes a job without storing their values", async () => {
  const records = temporaryDirectory();
  const cluster = await startCluster({
    taskManagers: [1],
    settings: { "sql-gateway.session.env.allowed": "SHOP_*", "high-availability.storageDir": records },
    env: { WEIR_TOKEN: "a-token-of-some-length", SHOP_NULL: "hidden-null", SHOP_KEY: "hidden-key" },
  });
  const { directory } = cluster;
  const session = await cluster.openSession();
  for (const name of ["WEIR_TOKEN", "ABSENT"]) {
    await expect(runSql(session, `SET 'parallelism.default' = '${env(name)}'`)).rejects.toThrow("does not offer");
  }
  await expect(cluster.openSession({ "pipeline.name": env("WEIR_TOKEN") })).rejects.toThrow("does not offer");
  dropFile(join(directory, "in"), "1.json", [{ n: 1 }]);
  const { rows } = await runSql(
    session,
    `SET 'execution.checkpointing.dir' = '${directory}/checkpoints'; SET 'execution.checkpointing.interval' = '50 ms';
    SET 'table.dml-sync' = 'false'; SET 's3.endpoint' = 'http://127.0.0.1:1/${env("SHOP_KEY")}';
    CREATE TABLE source (n INT, s STRING) ${watched(join(directory, "in"))};
    CREATE TABLE target (n INT, s STRING) ${csv(`'path' = '${directory}/out', 'csv.null-literal' = '${env("SHOP_NULL")}'`)};
    INSERT INTO target SELECT * FROM source`,
  );
  await eventually(() => expect(publishedLines(join(directory, "out"))).toEqual(["1,hidden-null"]));
  const config = JSON.stringify(await cluster.rest(`/jobs/${rows[0][0]}/jobmanager/config`));
  await cluster.jobManager.kill();
  const stored = [records, join(directory, "checkpoints")]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .flatMap((entry) => (entry.isFile() ? [readFileSync(join(entry.parentPath, entry.name), "latin1")] : []))
    .join();
  expect(stored).toContain(env("SHOP_NULL"));
  expect(stored + config + cluster.jobManager.log).not.toContain("hidden-");
  await cluster.startJobManager();
  dropFile(join(directory, "in"), "2.json", [{ n: 2 }]);
  await eventually(() => expect(publishedLines(join(directory, "out"))).toEqual(["1,hidden-null", "2,hidden-null"]));
});

test("a report holds the references in a job's name and in the path of its checkpoint", async () => {
  vi.stubEnv("JOB", "hidden job/name");
  vi.stubEnv("PLACE", "./hidden-folder/");
  const { report, notices } = await runSql(
    openSession(),
    `SET 'execution.runtime-mode' = 'streaming';
     SET 'pipeline.name' = '${env("JOB")}';
     SET 'execution.checkpointing.dir' = '${env("PLACE")}';
     CREATE TABLE t ${csv("'path' = 't'")} AS SELECT 1 AS a`,
  );
  expect(report!.name).toBe(env("JOB"));
  expect(report!.stream!.latestCheckpoint!.path).toContain(`${env("PLACE")}/${env("JOB")}/`);
  expect(JSON.stringify([report, notices])).not.toContain("hidden");
});
