import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decodeRecord } from "../../src/server/jobs/job-record.js";
import { startCluster, type TestCluster } from "../support/cluster.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { dropFile, publishedLines } from "../streams/support.js";
import { copying, detach, endless, eventually, folders, reaches } from "./support.js";

const settings = { "high-availability.storageDir": "state" };
const FIXTURE = readFileSync(join(import.meta.dirname, "fixtures", "job-record-v1.json"), "utf8");

const recordsOf = ({ directory }: { directory: string }) => join(directory, "state", "default", "jobs");
const feed = ({ directory }: { directory: string }, name: string, n: number) =>
  dropFile(join(directory, name, "in"), `${n}.json`, [{ n }]);
const publishes = ({ directory }: TestCluster, name: string, lines: string[]) =>
  eventually(() => expect(publishedLines(join(directory, name, "out"))).toEqual(lines));

test("a restarted job manager resumes the streams that were running, and no others", async () => {
  const cluster = await startCluster({ taskManagers: [4], settings });
  for (const name of ["kept", "cancelled", "stopped", "failed"]) feed(cluster, name, 1);
  // The job needs its session's view and table in memory again, and must not repeat the script's other writes.
  const kept = await detach(
    cluster,
    `${folders("kept")}
     CREATE TABLE factors (n INT, factor INT, PRIMARY KEY (n) NOT ENFORCED);
     INSERT INTO factors VALUES (1, 10), (2, 100), (3, 1000);
     CREATE TABLE once WITH ('connector' = 'filesystem', 'path' = 'once/out', 'format' = 'csv') AS SELECT 1 AS n;
     CREATE VIEW timed AS SELECT n, PROCTIME() AS now FROM source;
     INSERT INTO target SELECT t.n * factor FROM timed AS t JOIN factors FOR SYSTEM_TIME AS OF t.now AS f ON t.n = f.n`,
  );
  const [cancelled, stopped, failed] = await Promise.all([
    detach(cluster, copying("cancelled")),
    detach(cluster, copying("stopped")),
    detach(cluster, `${folders("failed")} INSERT INTO target SELECT 1 / (n - 1) FROM source`),
  ]);
  await cluster.rest(`/jobs/${stopped}/stop`, "POST");
  await Promise.all([reaches(cluster, stopped, "FINISHED"), reaches(cluster, failed, "FAILED")]);
  const forgotten = cluster.startWeir(["run", "-e", endless("without checkpoints")]);
  await forgotten.until(() => forgotten.stderr.includes("has started"));
  await publishes(cluster, "kept", ["10"]);
  await cluster.rest(`/jobs/${cancelled}`, "PATCH");
  await cluster.jobManager.kill();
  expect(await forgotten.finish()).toMatchObject({ code: 1, stderr: expect.stringContaining("Lost the connection") });
  expect(readdirSync(recordsOf(cluster))).toEqual([`${kept}.json`]);
  expect(statSync(join(recordsOf(cluster), `${kept}.json`)).mode & 0o777).toBe(0o600);

  feed(cluster, "kept", 2);
  await cluster.startJobManager();
  await publishes(cluster, "kept", ["10", "200"]);
  expect((await cluster.rest("/weir/v1/jobs")).jobs.filter(({ type }) => type === "STREAMING")).toMatchObject([
    { id: kept },
  ]);
  expect((await cluster.rest(`/jobs/${kept}/checkpoints`)).latest.restored).not.toBeNull();

  feed(cluster, "attached", 1);
  const attached = cluster.startWeir(["run", "-e", copying("attached")]);
  await publishes(cluster, "attached", ["1"]);
  cluster.jobManager.signal("SIGTERM");
  expect(await cluster.jobManager.exited).toBe(0);
  expect(await attached.finish()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Job \w+ resumes when it starts again/),
  });
  feed(cluster, "kept", 3);
  feed(cluster, "attached", 2);
  await cluster.startJobManager();
  await publishes(cluster, "kept", ["10", "200", "3000"]);
  await publishes(cluster, "attached", ["1", "2"]);
  await publishes(cluster, "once", ["1"]);
});

test("a record of version 1 is resumed once its input is back, beside records that cannot be read", async () => {
  const directory = temporaryDirectory();
  const { id } = JSON.parse(FIXTURE);
  mkdirSync(recordsOf({ directory }), { recursive: true });
  const store = (name, text) => writeFileSync(join(recordsOf({ directory }), `${name}.json`), text);
  store(id, FIXTURE.replaceAll('"/srv/shop"', JSON.stringify(directory)));
  store("b".repeat(32), FIXTURE.slice(0, 200));
  store("c".repeat(32), FIXTURE.replace('"version": 1', '"version": 2'));
  feed({ directory }, "orders", 4);
  const cluster = await startCluster({ directory, taskManagers: [1], settings });
  expect(cluster.jobManager.log).toMatch(/b{32} is not resumed: .* is corrupt/);
  expect(cluster.jobManager.log).toMatch(/c{32} is not resumed: .* has version 2/);
  await eventually(async () =>
    expect(await cluster.rest(`/weir/v1/jobs/${id}`)).toMatchObject({
      state: "INITIALIZING",
      waitingFor: expect.stringContaining("rates.csv"),
    }),
  );
  writeFileSync(join(directory, "draft"), "rate\n3\n");
  renameSync(join(directory, "draft"), join(directory, "rates.csv"));
  await publishes(cluster, "orders", ["28"]);
  expect(decodeRecord(FIXTURE, "")).toMatchObject({ name: "orders", statement: 1 });

  // Its lock is taken, as by another job manager. The record is then that one's, and must stay.
  const files = readdirSync(directory, { recursive: true, encoding: "utf8" });
  for (const name of files.filter((name) => /_lock-[\w-]+$/.test(name))) rmSync(join(directory, name));
  await reaches(cluster, id, "SUSPENDED");
  expect(readdirSync(recordsOf(cluster))).toContain(`${id}.json`);
});

test("a job manager with --job exits with the job's outcome, and a signal leaves it resumable", async () => {
  const directory = temporaryDirectory();
  writeFileSync(join(directory, "job.sql"), `${copying("one")} /*+ OPTIONS('scan.parallelism' = '2') */`);
  feed({ directory }, "one", 1);
  const cluster = await startCluster({ directory, taskManagers: [1], args: ["--job", "job.sql"] });
  await publishes(cluster, "one", ["1"]);
  const { jobs } = await cluster.rest("/jobs");
  await expect(cluster.openSession()).rejects.toThrow("started with --job");
  const requirements = `/jobs/${jobs[0].id}/resource-requirements`;
  const bounds = { ["0".repeat(32)]: { parallelism: { lowerBound: 1, upperBound: 1 } } };
  expect(await cluster.rest(requirements)).not.toEqual(bounds);
  await cluster.rest(requirements, "PUT", bounds);
  cluster.jobManager.signal("SIGTERM");
  expect(await cluster.jobManager.exited).toBe(143);

  feed(cluster, "one", 2);
  await cluster.startJobManager();
  await publishes(cluster, "one", ["1", "2"]);
  expect(await cluster.rest(requirements)).toEqual(bounds);
  expect(await cluster.startWeir(["stop", jobs[0].id]).finish()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("chk-"),
  });
  expect(await cluster.jobManager.exited).toBe(0);

  for (const [sql, code, output] of [
    ["SELECT 6 * 7", 0, "42"],
    ["SELECT 1 / n FROM (VALUES (0)) AS t (n)", 1, "Error: "],
  ] as const) {
    writeFileSync(join(directory, "job.sql"), sql);
    await cluster.startJobManager();
    expect([await cluster.jobManager.exited, cluster.jobManager.log]).toEqual([code, expect.stringContaining(output)]);
  }
});

describeKafka("a job manager that is killed", () => {
  test("neither loses nor doubles a record of an exactly-once job", { timeout: 300_000 }, async () => {
    const kafka = await sharedKafka();
    const [input, output] = [await kafka.createTopic(2), await kafka.createTopic(2)];
    const options = `'connector' = 'kafka', 'properties.bootstrap.servers' = '${kafka.brokers}', 'format' = 'json'`;
    const cluster = await startCluster({ taskManagers: [1, 1], settings });
    const id = await detach(
      cluster,
      `SET 'pipeline.name' = '${output}';
       SET 'parallelism.default' = '2';
       SET 'execution.checkpointing.dir' = 'checkpoints';
       SET 'execution.checkpointing.interval' = '5 min';
       CREATE TABLE input (n INT, ts AS PROCTIME()) WITH (${options}, 'topic' = '${input}', 'scan.startup.mode' = 'earliest-offset');
       CREATE TABLE output (n INT, seen BIGINT) WITH (${options}, 'topic' = '${output}', 'sink.delivery-guarantee' = 'exactly-once');
       INSERT INTO output SELECT n, COUNT(*) OVER (PARTITION BY n % 10 ORDER BY ts) FROM input`,
    );
    const session = openSession({ settings: { "execution.runtime-mode": "batch" } });
    await runSql(
      session,
      `CREATE TABLE output (n INT) WITH (${options}, 'topic' = '${output}', 'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'properties.isolation.level' = 'read_uncommitted')`,
    );
    let sent = 0;
    /** Returns once the job has written the new records into a transaction. */
    const send = async () => {
      await kafka.produce(
        input,
        Array.from({ length: 100 }, () => JSON.stringify({ n: sent++ })),
      );
      await eventually(async () =>
        expect((await runSql(session, "SELECT COUNT(DISTINCT n) FROM output")).rows).toEqual([[`${sent}`]]),
      );
    };
    const checkpoint = async () => {
      const { "request-id": request } = await cluster.rest(`/jobs/${id}/checkpoints`, "POST");
      await eventually(async () =>
        expect((await cluster.rest(`/jobs/${id}/checkpoints/${request}`)).operation).toHaveProperty("checkpointId"),
      );
    };
    // Before any checkpoint, and with a transaction open after one.
    for (const prelude of [[send], [send, checkpoint, send]]) {
      for (const step of prelude) await step();
      await cluster.jobManager.kill();
      await cluster.startJobManager();
    }
    await send();
    await cluster.rest(`/jobs/${id}/stop`, "POST");
    await reaches(cluster, id, "FINISHED");

    const rows = (await kafka.readCommitted(output)).map(({ value }) => JSON.parse(value));
    const upTo = (count) => Array.from({ length: count }, (_, n) => n);
    const sorted = (numbers) => numbers.sort((a, b) => a - b);
    expect(sorted(rows.map(({ n }) => n))).toEqual(upTo(sent));
    for (const key of upTo(10)) {
      expect(sorted(rows.filter(({ n }) => n % 10 === key).map(({ seen }) => seen - 1))).toEqual(upTo(sent / 10));
    }
    expect(Number((await runSql(session, "SELECT COUNT(*) FROM output")).rows[0][0])).toBeGreaterThan(sent);
  });
});
