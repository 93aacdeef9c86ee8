import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";
import { startCluster, TestCluster } from "../support/cluster.js";
import { weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { call, connectTo, detach, endless, eventually, post, reaches } from "./support.js";

describe("without a token", () => {
  const settings = {
    "rest.server.max-content-length": "64 kb",
    "sql-gateway.session.max-num": 3,
    "sql-gateway.session.idle-timeout": "2 s",
    "jobmanager.max-active-jobs": 2,
    "jobstore.max-capacity": 2,
  };
  const cluster = new TestCluster({ settings });
  beforeAll(() => cluster.start());
  afterAll(() => cluster.close());

  test("a page from another origin can neither submit nor cancel", async () => {
    const id = await detach(cluster, endless("kept"));
    const { host, port } = new URL(cluster.url);
    const sessions = `${cluster.url}/weir/v1/sessions`;
    const rebound = { host: `pages.test:${port}`, origin: `http://pages.test:${port}` };
    for (const headers of [
      { origin: "http://pages.test" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
      rebound,
    ]) {
      expect(await post(sessions, {}, headers)).toMatchObject({ status: 403 });
      expect(await call(`${cluster.url}/jobs/${id}`, { method: "PATCH", headers })).toMatchObject({ status: 403 });
    }
    expect(await call(`${cluster.url}/jobs`, { headers: { host: rebound.host } })).toMatchObject({ status: 403 });
    for (const type of ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"]) {
      expect(await post(`${cluster.url}/jobs/${id}/stop`, {}, { "content-type": type })).toMatchObject({ status: 415 });
    }
    expect(await cluster.rest(`/jobs/${id}/status`)).toEqual({ status: "CREATED" });
    const own = { origin: `http://${host}` };
    expect(await call(`${cluster.url}/jobs/${id}`, { method: "PATCH", headers: own })).toMatchObject({ status: 202 });
    await reaches(cluster, id, "CANCELED");
  });

  test("requests, waiting jobs and the history are bounded", async () => {
    const db = await connectTo(cluster);
    await expect(db.query(`SELECT '${"x".repeat(5_000_000)}'`)).rejects.toThrow(
      "'rest.server.max-content-length' (65536 bytes)",
    );
    const submit = async () =>
      (await db.query("INSERT INTO nowhere SELECT * FROM ticks", { detached: true })).get(0)["job id"];
    await db.execute(endless("queued"), { detached: true });
    await submit();
    await expect(submit()).rejects.toThrow("'jobmanager.max-active-jobs' allows (2)");
    const cancelAll = async () => {
      const { jobs } = await cluster.rest("/jobs");
      for (const { id, status } of jobs) if (status !== "CANCELED") await cluster.rest(`/jobs/${id}`, "PATCH");
      await eventually(async () => expect((await cluster.rest("/overview"))["jobs-running"]).toBe(0));
    };
    await cancelAll();
    const last = await submit();
    await cancelAll();
    expect((await cluster.rest("/jobs")).jobs).toEqual([{ id: last, status: "CANCELED" }, expect.anything()]);
  });

  test("a session cannot have chaos kill the job manager", async () => {
    const chaos = "SET 'chaos.kind' = 'task,process'; SET 'chaos.mean-time-between-failures' = '1 ms';";
    await expect(detach(cluster, chaos + endless("fatal"))).rejects.toThrow("would kill the job manager");
  });

  test("sessions are bounded, and expire unless their client lives", async () => {
    const db = await connectTo(cluster);
    await db.execute("CREATE VIEW kept AS SELECT 1");
    const open = () => post(`${cluster.url}/weir/v1/sessions`);
    const { session } = JSON.parse((await open()).body);
    await eventually(async () =>
      expect(await open()).toMatchObject({ status: 429, body: expect.stringContaining("max-num") }),
    );
    await eventually(async () => expect(await open()).toMatchObject({ status: 200 }));
    expect(await post(`${cluster.url}/weir/v1/sessions/${session}/heartbeat`)).toMatchObject({ status: 404 });
    expect(String(await db.query("SHOW VIEWS"))).toContain("kept");
  });

  test("a client of another version is told so", async () => {
    const { status, body } = await call(`${cluster.url}/overview`, { headers: { "weir-version": "0.0.0" } });
    expect([status, body]).toEqual([
      400,
      expect.stringMatching(/client is Weir 0\.0\.0, but the job manager is Weir \d/),
    ]);
  });

  test("a port that is taken is named", async () => {
    const second = await weir(["jobmanager", "--port", new URL(cluster.url).port], {
      env: { XDG_STATE_HOME: temporaryDirectory() },
    });
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("another process does") });
  });
});

test("a client says what it has reached instead of a job manager of its version", async () => {
  let headers = {};
  const server = createServer((_, response) => response.writeHead(404, headers).end("<html>"));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const target = `http://127.0.0.1:${server.address().port}`;
  await expect(connect({ target })).rejects.toThrow("is not a Weir job manager");
  headers = { "weir-version": "99.0.0" };
  await expect(connect({ target })).rejects.toThrow("but the job manager is Weir 99.0.0");
  await new Promise((resolve) => server.close(resolve));
  await expect(connect({ target })).rejects.toThrow("nothing listens there");
});

test.each([
  ["jobmanager", "rest.bind-address", "rest.port", []],
  ["taskmanager", "taskmanager.bind-host", "taskmanager.data.port", ["--jobmanager", "http://127.0.0.1:1"]],
])("a %s beyond loopback needs a token, before it tries to listen", async (command, hostKey, portKey, more) => {
  const occupant = createServer();
  await new Promise<void>((resolve) => occupant.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void occupant.close());
  // Weir takes 127.1 for a host's name, and the system for 127.0.0.1. So the test stays on loopback, whatever happens.
  const args = [command, ...more, "-D", `${hostKey}=127.1`, "-D", `${portKey}=${occupant.address().port}`];
  const start = (WEIR_TOKEN: string) => weir(args, { env: { WEIR_TOKEN, XDG_STATE_HOME: temporaryDirectory() } });
  const [without, given] = await Promise.all([start(""), start("a-token-of-some-length")]);
  expect([without.code > 0, without.stderr]).toEqual([true, expect.stringContaining("'127.1' needs a token")]);
  expect(given.stderr).toMatch(/another process does|EADDRINUSE/);
});

test("with a token and TLS, every route asks for the token", async () => {
  const folder = temporaryDirectory();
  const [certificate, key] = [join(folder, "certificate.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=weir -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", certificate, "-keyout", key], { stdio: "ignore" });
  const token = "a-token-of-some-length";
  const cluster = await startCluster({
    env: { WEIR_TOKEN: token },
    settings: { "security.ssl.certificate-file": certificate, "security.ssl.key-file": key },
    taskManagers: [1],
    taskManagerSettings: { "security.ssl.ca-file": certificate },
  });
  const [target, ca] = [cluster.url, readFileSync(certificate, "utf8")];
  for (const path of [
    "/dashboard/data/cluster",
    "/health",
    "/overview",
    "/metrics",
    "/v1/jobs",
    "/weir/v1/slots",
    "/nothing",
  ]) {
    expect(await call(target + path, { ca }), path).toMatchObject({ status: 401 });
  }
  const config = await call(`${target}/jobmanager/config`, { ca, headers: { authorization: `Bearer ${token}` } });
  expect(config.status).toBe(200);
  await expect(connect({ target, ca })).rejects.toThrow("needs a token");
  await expect(connect({ target, ca, token: "another-token-of-some-length" })).rejects.toThrow("refused the token");
  await expect(connect({ target, ca, token: "two\nlines" })).rejects.toThrow("must be ASCII characters");
  await expect(connect({ target, token })).rejects.toThrow("'security.ssl.ca-file'");
  await expect(connect({ target: target.replace("https", "http"), token })).rejects.toThrow("use https://");

  const db = await connectTo(cluster, { token, ca });
  expect((await db.query("SELECT 1 AS one")).get(0).one).toBe(1);
  const listed = await cluster.startWeir(["list", "--all", "-D", `security.ssl.ca-file=${certificate}`]).finish();
  expect(listed.stdout).toContain("FINISHED");
  expect(config.body + cluster.jobManager.log).not.toContain(token);
});
