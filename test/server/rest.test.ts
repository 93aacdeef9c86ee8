import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { JobError } from "../../src/index.js";
import { JobRegistry } from "../../src/server/jobs/job-registry.js";
import { TestCluster } from "../support/cluster.js";
import { dropFile } from "../streams/support.js";
import { differences, FLINK_ANSWERS } from "./flink-shapes.js";
import { call, connectTo, copying, detach, endless, eventually, post, reaches } from "./support.js";

const SECRET = "hunter2-secret";
const cluster = new TestCluster({ taskManagers: [2], settings: { "s3.secret-key": SECRET } });
beforeAll(() => cluster.start());
afterAll(() => cluster.close());

const rest = cluster.rest.bind(cluster);

async function runUntilTestEnds(sql: string): Promise<string> {
  const id = await detach(cluster, sql);
  onTestFinished(async () => {
    await call(`${cluster.url}/jobs/${id}`, { method: "PATCH" });
    await eventually(async () => expect((await rest("/overview"))["slots-available"]).toBe(2));
  });
  return id;
}

async function outcomeOf(path: string, statusPath: string, body: object) {
  const { "request-id": request } = await rest(path, "POST", body);
  return eventually(async () => {
    const { status, operation } = await rest(`${statusPath}/${request}`);
    expect(status).toEqual({ id: "COMPLETED" });
    return operation;
  });
}

test("the cluster", async () => {
  expect(await rest("/v1/overview")).toMatchObject({
    taskmanagers: 1,
    "slots-total": 2,
    "slots-available": 2,
    "jobs-running": 0,
  });
  expect(await rest("/config")).toMatchObject({ "flink-version": "2.1.0", features: { "web-cancel": true } });
  const { taskmanagers } = await rest("/taskmanagers");
  expect(taskmanagers).toMatchObject([{ id: "tm-0", slotsNumber: 2, freeSlots: 2 }]);
  expect(await rest("/taskmanagers/tm-0")).toMatchObject({ dataPort: taskmanagers[0].dataPort });
});

test("a batch that has ended, and one that has failed", async () => {
  const db = await connectTo(cluster);
  await db.execute(
    "SET 'pipeline.name' = '<b>three</b>'; CREATE TABLE t AS SELECT * FROM (VALUES (0), (1), (2)) AS t (n)",
  );
  await expect(db.query("SELECT 1 / n FROM t")).rejects.toThrow();
  const [failed, finished] = (await rest("/jobs/overview")).jobs;
  expect(finished).toMatchObject({
    name: "<b>three</b>",
    state: "FINISHED",
    tasks: { total: 1, finished: 1, running: 0 },
  });
  expect(finished["end-time"] - finished["start-time"]).toBe(finished.duration);
  const details = await rest(`/jobs/${finished.jid}`);
  expect(details).toMatchObject({
    "job-type": "BATCH",
    "status-counts": { FINISHED: 1 },
    timestamps: { FINISHED: finished["end-time"], FAILED: 0 },
    vertices: [{ id: "0".repeat(32), status: "FINISHED", parallelism: 1, metrics: { "write-records": 3 } }],
    plan: { nodes: [{ id: "0".repeat(32), description: expect.not.stringContaining(">") }] },
  });
  expect(await rest(`/weir/v1/jobs/${finished.jid}/report`)).toMatchObject({ state: "FINISHED", taskAttempts: 1 });
  expect(failed.state).toBe("FAILED");
  expect((await rest(`/jobs/${failed.jid}/exceptions`)).exceptionHistory).toMatchObject({
    entries: [{ exceptionName: "DataError", stacktrace: expect.stringMatching(/zero/i) }],
    truncated: false,
  });
  await expect(rest(`/jobs/${failed.jid}/checkpoints`)).rejects.toThrow(/404.*takes no checkpoints/);
});

test("a stream's checkpoints, savepoints, metrics and slots", async () => {
  dropFile(join(cluster.directory, "watched", "in"), "1.json", [{ n: 1 }, { n: 2 }, { n: 3 }]);
  const id = await runUntilTestEnds(copying("watched"));
  const job = `/jobs/${id}`;
  await reaches(cluster, id, "RUNNING");
  const { vertices, ...details } = await rest(job);
  expect(details).toMatchObject({ "job-type": "STREAMING", "end-time": -1 });
  const vertex = `${job}/vertices/${vertices[0].id}`;
  expect((await rest(vertex)).subtasks).toMatchObject([{ subtask: 0, status: "RUNNING", "taskmanager-id": "tm-0" }]);
  await eventually(async () =>
    expect(await rest(`${vertex}/subtasks/metrics?get=numRecordsIn,unknown&agg=sum`)).toEqual([
      { id: "numRecordsIn", sum: 3 },
    ]),
  );
  expect(await rest(`${vertex}/metrics?get=0.numRecordsIn`)).toEqual([{ id: "0.numRecordsIn", value: "3" }]);
  expect(await rest(`${job}/metrics?get=numRestarts`)).toEqual([{ id: "numRestarts", value: "0" }]);
  const { slots } = await rest("/weir/v1/slots");
  expect(slots.flatMap(({ tasks }) => tasks)).toEqual([{ job: id, vertex: 0, subtask: 0, attempt: 0 }]);
  expect((await rest(`/weir/v1${job}/regions`)).regions).toEqual([
    { id: 0, slots: 1, tasks: [{ vertex: 0, subtask: 0 }] },
  ]);
  const { body: scrape } = await call(`${cluster.url}/metrics`);
  expect(scrape).toContain("weir_slots_free 1\n");
  expect(scrape).toContain(`weir_task_records_in_total{job_id="${id}",job_name="watched",vertex="0",subtask="0"} 3\n`);

  const { checkpointId } = await outcomeOf(`${job}/checkpoints`, `${job}/checkpoints`, {});
  expect(await rest(`${job}/checkpoints/details/${checkpointId}`)).toMatchObject({
    status: "COMPLETED",
    is_savepoint: false,
  });
  expect(await rest(`${job}/checkpoints/config`)).toMatchObject({ interval: 100 });
  const request = { "target-directory": join(cluster.directory, "saves"), triggerId: "a".repeat(32) };
  const { location } = await outcomeOf(`${job}/savepoints`, `${job}/savepoints`, request);
  expect(existsSync(join(location, "_metadata"))).toBe(true);
  expect(await outcomeOf(`${job}/savepoints`, `${job}/savepoints`, request)).toEqual({ location });
  const { counts, latest } = await rest(`${job}/checkpoints`);
  expect(counts.total).toBe(counts.completed + counts.failed + counts.in_progress);
  expect(latest).toMatchObject({ savepoint: { external_path: location }, completed: { is_savepoint: false } });

  const stopped = await outcomeOf(`${job}/stop`, `${job}/savepoints`, {
    targetDirectory: request["target-directory"],
    drain: true,
  });
  expect(existsSync(join(stopped.location, "_metadata"))).toBe(true);
  expect(await rest(`${job}/status`)).toEqual({ status: "FINISHED" });
  expect((await call(`${cluster.url}/metrics`)).body).not.toContain(id);
});

test("answers have the fields and types of a real Flink's, but for what Weir does not have", async () => {
  const db = await connectTo(cluster);
  await expect(db.query("SELECT 1 / n FROM (VALUES (0)) AS t (n)")).rejects.toThrow();
  const [{ id: failed }] = (await rest("/jobs")).jobs;
  const id = await runUntilTestEnds(
    `SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'parallelism.default' = '2'; ${endless("compared")} GROUP BY n`,
  );
  await reaches(cluster, id, "RUNNING");
  const trigger = async (route: string, body: object, digit: string) => {
    const [path, triggerId] = [`/jobs/${id}/${route}`, digit.repeat(32)];
    await outcomeOf(path, path, { ...body, triggerId });
    return triggerId;
  };
  const names = {
    ...{ job: id, failed, unknown: "0".repeat(32), vertex: "0".repeat(32), taskmanager: "tm-0", checkpoint: 1 },
    checkpointRequest: await trigger("checkpoints", {}, "1"),
    savepointRequest: await trigger("savepoints", { "target-directory": "saves" }, "2"),
    refusedRequest: await trigger("savepoints", { "target-directory": join(import.meta.filename, "no") }, "3"),
  };
  const lacking = new Set<string>();
  for (const [route, theirs] of Object.entries(FLINK_ANSWERS)) {
    const { body } = await call(cluster.url + route.replace(/:(\w+)/g, (_, name) => names[name]));
    for (const path of differences(theirs, JSON.parse(body)))
      lacking.add(path.replace(/^(taskmanagers\.\*|history\.\*|latest\.\w+)\./, ""));
  }
  // docs/rest.md lists these.
  expect([...lacking].sort()).toEqual(
    [
      ...["totalResource", "freeResource", "memoryConfiguration", "hardware.freeMemory", "hardware.managedMemory"],
      ...["allocatedSlots", "metrics", "aggregated", "subtasks.*.status-duration", "tasks.*", "discarded"],
      ...["state_backend", "checkpoint_storage", "tolerable_failed_checkpoints", "changelog_storage"],
      ...["changelog_periodic_materialization_interval", "execution-config.restart-strategy"],
      "operation.failure-cause.serialized-throwable",
    ].sort(),
  );
});

test("resource requirements rescale a stream, and a waiting job says what for", async () => {
  const id = await runUntilTestEnds(`SET 'execution.checkpointing.dir' = 'checkpoints'; ${endless("elastic")}`);
  await reaches(cluster, id, "RUNNING");
  const path = `/jobs/${id}/resource-requirements`;
  const vertex = "0".repeat(32);
  const bounds = (lowerBound, upperBound) => ({ [vertex]: { parallelism: { lowerBound, upperBound } } });
  expect(await rest(path)).toEqual(bounds(1, 1));
  await expect(rest(path, "PUT", bounds(3, 2))).rejects.toThrow("400");
  await expect(rest(path, "PUT", bounds(1, "2"))).rejects.toThrow(/400.*parallelism.upperBound/);
  await rest(path, "PUT", bounds(1, 2));
  await eventually(async () =>
    expect((await rest(`/jobs/${id}`)).vertices).toMatchObject([{ parallelism: 2, tasks: { RUNNING: 2 } }]),
  );
  expect((await rest(`/weir/v1/jobs/${id}/rescales`)).rescales).toMatchObject([{ from: { 0: 1 }, to: { 0: 2 } }]);

  const waiting = await detach(cluster, endless("waiting"));
  expect(await rest(`/weir/v1/jobs/${waiting}`)).toMatchObject({
    state: "CREATED",
    waitingFor: expect.stringContaining("slot"),
  });
  await rest(`/jobs/${waiting}`, "PATCH");
  await reaches(cluster, waiting, "CANCELED");
});

test("a batch whose output cannot be committed has failed", async () => {
  const graph = { name: "batch", vertices: [], edges: [] };
  const running = { result: Promise.resolve(), report: () => ({ state: "FINISHED" }), waitingFor: () => null };
  const registry = new JobRegistry({ submit: () => running }, {}, () => undefined);
  const statement = registry.run({}, async (cluster) => {
    await cluster.submit(graph).result;
    throw new JobError("The disk is full.");
  });
  await expect(statement).rejects.toThrow();
  const [job] = registry.jobs();
  await job.ended;
  expect(job.ending).toMatchObject({ state: "FAILED", error: { message: "The disk is full." } });
});

test("restarts are listed as exceptions", async () => {
  dropFile(join(cluster.directory, "shaky", "in"), "1.json", [{ n: 1 }]);
  const chaos = `SET 'chaos.mean-time-between-failures' = '100 ms'; SET 'restart-strategy.type' = 'fixed-delay';
    SET 'restart-strategy.fixed-delay.attempts' = '100000'; SET 'restart-strategy.fixed-delay.delay' = '10 ms';`;
  const id = await runUntilTestEnds(chaos + copying("shaky"));
  await eventually(async () =>
    expect((await rest(`/jobs/${id}/exceptions?maxExceptions=1`)).exceptionHistory).toMatchObject({
      entries: [{ stacktrace: expect.stringContaining("chaos"), taskManagerId: "tm-0" }],
      truncated: true,
    }),
  );
});

test("no answer and no log holds a secret", async () => {
  const db = await connectTo(cluster, { options: { "s3.access-key": SECRET } });
  const name = `jdbc://user:${SECRET}@127.0.0.1/`;
  await db.execute(`SET 'pipeline.name' = '${name}'; SELECT 1`);
  const failure = await db
    .execute(`CREATE TABLE t (a INT) WITH ('password' = '${SECRET}') oops`)
    .catch((error) => error);
  const [{ id }] = (await rest("/jobs")).jobs;
  const ofJob = ["", "/plan", "/exceptions", "/jobmanager/config"].map((path) => `/jobs/${id}${path}`);
  const paths = [
    "/jobmanager/config",
    "/jobs/overview",
    "/metrics",
    "/weir/v1/jobs",
    `/weir/v1/jobs/${id}/report`,
    ...ofJob,
  ];
  const answers = await Promise.all(paths.map((path) => call(cluster.url + path)));
  expect(answers.map(({ status }) => status)).toEqual(paths.map(() => 200));
  const seen = [
    ...answers.map(({ body }) => body),
    failure.message,
    String(await db.query("SET")),
    cluster.jobManager.log,
  ];
  expect(seen.filter((text) => text.includes(SECRET))).toEqual([]);
  expect(await rest("/jobmanager/config")).toContainEqual({ key: "s3.secret-key", value: "******" });
});

test("errors have Flink's shape", async () => {
  const json = { "content-type": "application/json" };
  const answers = [
    await call(`${cluster.url}/jobs/${"f".repeat(32)}`),
    await call(`${cluster.url}/nothing`),
    await call(`${cluster.url}/jobs/%zz`),
    await call(`${cluster.url}/weir/v1/sessions`, { method: "POST", headers: json, body: "{" }),
    await post(`${cluster.url}/weir/v1/sessions`, { option: {} }),
    await post(`${cluster.url}/weir/v1/sessions`, { timeZone: "Mars/Olympus" }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([404, 404, 400, 400, 400, 400]);
  for (const { body } of answers) expect(JSON.parse(body).errors).toEqual([expect.any(String)]);
});
