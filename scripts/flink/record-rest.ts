// Records what a real Flink answers on the routes that Weir serves too, for test/server/rest.test.ts to compare with.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LocalFlink } from "./local-flink.js";

const FIXTURE = "test/server/fixtures/flink-rest.json";
const PATIENCE_MS = 300_000;
const SCRIPT = [
  "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '5')",
  "CREATE TABLE nowhere (n INT, total BIGINT) WITH ('connector' = 'blackhole')",
  "INSERT INTO nowhere SELECT n, COUNT(*) FROM numbers GROUP BY n",
];
const FAILING = "INSERT INTO nowhere SELECT n / (n - n), 1 FROM numbers";
const VERTEX = "/jobs/:job/vertices/:vertex";
const ROUTES = [
  ...["/config", "/overview", "/jobmanager/config", "/taskmanagers", "/taskmanagers/:taskmanager"],
  ...["/jobs", "/jobs/overview", "/jobs/:job", "/jobs/:job/status", "/jobs/:job/plan", "/jobs/:job/config"],
  ...["/jobs/:job/jobmanager/config", "/jobs/:job/resource-requirements", "/jobs/:job/metrics?get=numRestarts"],
  ...["/jobs/:job/checkpoints", "/jobs/:job/checkpoints/config", "/jobs/:job/checkpoints/details/:checkpoint"],
  ...["/jobs/:job/checkpoints/:checkpointRequest", "/jobs/:job/savepoints/:savepointRequest"],
  ...["/jobs/:job/savepoints/:refusedRequest", "/jobs/:failed/exceptions", "/jobs/:unknown"],
  ...[VERTEX, `${VERTEX}/metrics?get=0.numRecordsOut`, `${VERTEX}/subtasks/metrics?get=numRecordsOut`],
];

const folder = await mkdtemp(join(tmpdir(), "weir-flink-rest-"));
const flink = await LocalFlink.start({ slots: 2, settings: { "jobmanager.scheduler": "adaptive" } });
try {
  await writeFile(FIXTURE, `${JSON.stringify(await record(), null, 2)}\n`);
} finally {
  await flink.stop();
  await rm(folder, { recursive: true, force: true });
}

async function record(): Promise<Record<string, unknown>> {
  const run = await openSession();
  for (const statement of SCRIPT) await run(statement);
  const [{ id: job }] = (await ask<{ jobs: { id: string }[] }>(`${flink.restUrl}/jobs`)).jobs;
  const jobUrl = `${flink.restUrl}/jobs/${job}`;
  await run(FAILING);
  await until(`${flink.restUrl}/jobs/overview`, /"state":"FAILED"/);
  await until(`${flink.restUrl}/jobs/overview`, /"running":2/);
  const { jobs } = await ask<{ jobs: { id: string }[] }>(`${flink.restUrl}/jobs`);

  const trigger = async (route: string, body: object): Promise<string> => {
    const { "request-id": id } = await ask<Record<string, string>>(`${jobUrl}/${route}`, body);
    await until(`${jobUrl}/${route}/${id}`, /COMPLETED/);
    return id;
  };
  const names: Record<string, string> = {
    job,
    failed: jobs.find(({ id }) => id !== job)!.id,
    unknown: "0".repeat(32),
    vertex: (await ask<{ vertices: { id: string }[] }>(jobUrl)).vertices[0].id,
    taskmanager: (await ask<{ taskmanagers: { id: string }[] }>(`${flink.restUrl}/taskmanagers`)).taskmanagers[0].id,
    checkpointRequest: await trigger("checkpoints", {}),
    savepointRequest: await trigger("savepoints", { "target-directory": `file://${folder}` }),
    refusedRequest: await trigger("savepoints", { "target-directory": "unknown://folder" }),
    checkpoint: "1",
  };
  const answers: Record<string, unknown> = {};
  for (const route of ROUTES) {
    const url = flink.restUrl + route.replace(/:(\w+)/g, (_, name: string) => names[name]);
    if (route.includes("?get=")) await until(url, /"id"/);
    answers[route] = shortened(await ask(url), route.endsWith("/jobmanager/config") ? 1 : 3);
  }
  return answers;
}

async function openSession(): Promise<(statement: string) => Promise<void>> {
  const sessions = `${flink.target.replace("flink+", "")}/v1/sessions`;
  const properties = { "execution.checkpointing.interval": "1 h", "restart-strategy.type": "none" };
  const { sessionHandle } = await ask<Record<string, string>>(sessions, { properties });
  const session = `${sessions}/${sessionHandle}`;
  return async (statement) => {
    const { operationHandle } = await ask<Record<string, string>>(`${session}/statements`, { statement });
    await until(`${session}/operations/${operationHandle}/status`, /FINISHED|ERROR/);
  };
}

async function ask<T>(url: string, body?: object): Promise<T> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return (await (await fetch(url, body && post)).json()) as T;
}

async function until(url: string, pattern: RegExp): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(500)) {
    if (pattern.test(JSON.stringify(await ask(url)))) return;
  }
  throw new Error(`${url} never matched ${pattern}.`);
}

/** Only the shapes are compared, so stack traces and long lists are cut. */
function shortened(answer: unknown, maxItems: number): unknown {
  return JSON.parse(JSON.stringify(answer), (_, value: unknown) => {
    if (Array.isArray(value)) return value.slice(0, maxItems) as unknown[];
    return typeof value === "string" ? value.slice(0, 80) : value;
  });
}
