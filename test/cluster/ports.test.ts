import { execFileSync } from "node:child_process";
import { randomBytes, randomUUID, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../scripts/kafka/broker.js";
import { Connection } from "../../src/runtime/cluster/transport/connection.js";
import { dial, VERSION } from "../../src/runtime/cluster/transport/handshake.js";
import { CONTROL_PATH, type Peer } from "../../src/runtime/cluster/transport/messages.js";
import { isLoopback, Security } from "../../src/runtime/cluster/transport/security.js";
import { encodeMessage } from "../../src/runtime/cluster/transport/wire.js";
import { TestCluster } from "../support/cluster.js";
import { numbersBelow, weir } from "../support/processes.js";
import { runSql, temporaryDirectory } from "../support/sessions.js";

const TOKEN = randomUUID();
const env = { WEIR_TOKEN: TOKEN };
const security = new Security({}, env);
const never = new AbortController().signal;
const PULSE = { intervalMs: 200, timeoutMs: 600_000 };
const host = "127.0.0.1";

async function expectShufflesToWork(cluster: TestCluster, ca?: string) {
  for (const shuffles of ["ALL_EXCHANGES_BLOCKING", "ALL_EXCHANGES_PIPELINED"]) {
    const settings = { "parallelism.default": "2", "execution.batch-shuffle-mode": shuffles };
    const sql = `SELECT SUM(n) FROM (SELECT DISTINCT n FROM (${numbersBelow(3)}))`;
    const { rows, report } = await runSql(await cluster.openSession(settings, ca), sql);
    const taskManagers = new Set(report.attemptDetails.map(({ taskManager }) => taskManager));
    expect([rows, report.failures, taskManagers.size]).toEqual([[["499500"]], 0, 2]);
  }
}

describe("a cluster with a token", () => {
  const cluster = new TestCluster({ taskManagers: [1, 1], env });
  const ports = { control: { port: 0, path: CONTROL_PATH }, data: { port: 0, path: "" } };
  const registration = () => {
    const place = { host, dataPort: 1, fingerprint: null, slots: 1, cores: 1, memoryBytes: 1 };
    return { kind: "register", id: "visitor", registration: randomUUID(), ...place };
  };
  const open = async ({ port, path }) => (await dial({ host, port, tls: null }, path, security, never)).socket;

  beforeAll(async () => {
    await cluster.start();
    ports.control.port = Number(new URL(cluster.url).port);
    // Only a task manager learns where the others are.
    const socket = await open(ports.control);
    const { peers } = await new Promise<{ peers: Peer[] }>((message) =>
      new Connection(socket, PULSE, { message, closed() {} }).send(registration()),
    );
    socket.destroy();
    await cluster.jobManager.logs(/visitor is gone/);
    ports.data = { port: peers[0].dataPort, path: `/${peers[0].registration}/results` };
  });
  afterAll(() => cluster.close());

  function knock({ port, path }, changes: Record<string, string | undefined>) {
    const all = { connection: "upgrade", upgrade: "weir", "weir-version": VERSION, ...security.headers, ...changes };
    const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    return new Promise<string>((resolve, reject) => {
      request({ host, port, path, headers, agent: false })
        .on("upgrade", (_, socket) => (socket.destroy(), resolve("101")))
        .on("response", (answer) => answer.toArray().then((body) => resolve(`${answer.statusCode} ${body}`), reject))
        .on("error", reject)
        .end();
    });
  }

  describe.each(["control", "data"])("its %s port", (name) => {
    test.each([
      ["a task manager", {}, /^101/],
      ["no token", { authorization: undefined }, /^401 .*token is missing or wrong/],
      ["a wrong token", { authorization: `Bearer ${TOKEN.slice(1)}` }, /^401/],
      ["a plain request without the token", { authorization: undefined, connection: "close" }, /^401/],
      ["a web page", { origin: "http://localhost:3000" }, /^403 .*web page/],
      ["a WebSocket", { upgrade: "websocket" }, /^40[04]/],
      ["another version", { "weir-version": "0.0.1" }, /^426 .*runs Weir \d.*cannot work with 0\.0\.1/],
      ["oversized headers", { padding: "x".repeat(20_000) }, /^431/],
    ])("answers %s", async (_, changes, answer) => {
      expect(await knock(ports[name], changes)).toMatch(answer);
    });

    test.each([
      ["an oversized frame", [Buffer.from("ffffffffffffffff", "hex")]],
      ["a frame too large for its place", [Buffer.from("0000000100000000", "hex")]],
      ["a frame of noise", [Buffer.from("4000000000000000", "hex"), randomBytes(64).fill(0xfe, 0, 1)]],
      ["a message of the wrong shape", encodeMessage({ kind: "register", slots: -1 })],
      ["a message out of turn", encodeMessage({ kind: "leaving" })],
      ["an array beyond its frame", encodeMessage(new Uint8Array(64)).map((it, at) => (at ? it : it.fill(0, 4)))],
    ])("closes the connection after %s", async (_, pieces) => {
      const socket = (await open(ports[name])).resume();
      // Heartbeats, so that only the bad frame can be what closes it.
      const beating = setInterval(() => socket.write(new Uint8Array(8)), 200);
      onTestFinished(() => clearInterval(beating));
      socket.write(Buffer.concat(pieces));
      await new Promise((resolve) => socket.on("close", resolve));
      expect(await knock(ports[name], {})).toBe("101");
    });
  });

  test("a REST request that offers another protocol is answered as any other", async () => {
    const offer = { upgrade: "h2c", "weir-version": undefined };
    expect(await knock({ ...ports.control, path: "/overview" }, offer)).toMatch(/^200 .*"taskmanagers":2/);
    expect(await knock({ ...ports.control, path: "/overview" }, { ...offer, authorization: undefined })).toMatch(
      /^401/,
    );
  });

  test("a task manager that reports on a task that is not its own is dropped", async () => {
    const report = { kind: "ended", attempt: 0, end: { kind: "cancelled" } };
    const messages = [registration(), { kind: "report", job: 0, report }];
    (await open(ports.control)).resume().write(Buffer.concat(messages.flatMap((message) => encodeMessage(message))));
    expect((await cluster.jobManager.logs(/visitor is gone: (.*)/, 2))[1]).toMatch(/only on its own attempts/);
  });

  test("a data port serves nothing but its own registration's results", async () => {
    const path = join(temporaryDirectory(), "0-0-0.result");
    writeFileSync(path, "not a result");
    const socket = await open(ports.data);
    const reply = await new Promise((message) =>
      new Connection(socket, PULSE, { message, closed() {} }).send({
        id: 1,
        path,
        extents: [{ offset: 0, length: 3 }],
      }),
    );
    socket.destroy();
    expect(reply).toEqual({ id: 1, answer: "is missing" });
    expect(await knock({ ...ports.data, path: `/${randomUUID()}/results` }, {})).toMatch(/^404/);
  });

  test("a task manager with a wrong token exits and says why", async () => {
    const stranger = cluster.launchTaskManager(1, {}, { WEIR_TOKEN: "not the right token".replaceAll(" ", "-") });
    expect(await stranger.exited).toBe(1);
    expect(stranger.log).toMatch(/Cannot register at .*token is missing or wrong. Set WEIR_TOKEN/);
  });

  test("after all of that, jobs run, no task manager was lost, and no log shows the token", async () => {
    await expectShufflesToWork(cluster);
    expect(cluster.jobManager.log).not.toMatch(/tm-\d is gone/);
    expect([cluster.jobManager, ...cluster.taskManagers].filter(({ log }) => log.includes(TOKEN))).toEqual([]);
  });

  test("SIGTERM ends a task manager in good order, and the other outlives a restart of the job manager", async () => {
    const [staying, leaving] = cluster.taskManagers;
    leaving.signal("SIGTERM");
    expect(await leaving.exited).toBe(0);
    await cluster.jobManager.logs(/tm-1 is gone: it was shut down/);
    await cluster.jobManager.kill();
    await cluster.startJobManager();
    await staying.logs(/registered at/, 2);
    expect((await runSql(await cluster.openSession(), `SELECT SUM(n) FROM (${numbersBelow(1)})`)).rows).toEqual([
      ["45"],
    ]);
  });
});

function certify(directory: string, name: string, subject: string) {
  const [certificate, key] = [join(directory, `${name}.pem`), join(directory, `${name}.key`)];
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${name}`.split(" ");
  execFileSync("openssl", [...args, "-addext", `subjectAltName=${subject}`, "-out", certificate, "-keyout", key], {
    stdio: "ignore",
  });
  return { "security.ssl.certificate-file": certificate, "security.ssl.key-file": key };
}

test("with TLS, the job manager is checked by its authority and a task manager by its registered certificate", async () => {
  const directory = temporaryDirectory();
  const [own, theirs] = [certify(directory, "job", `IP:${host}`), certify(directory, "task", "DNS:any.invalid")];
  const authority = own["security.ssl.certificate-file"];
  const ca = readFileSync(authority, "utf8");
  const cluster = new TestCluster({ env, settings: own });
  onTestFinished(() => cluster.close());
  await cluster.start();
  const port = await freePort();
  const trusting = { ...theirs, "security.ssl.ca-file": authority };
  await Promise.all([
    cluster.addTaskManager(1, { ...trusting, "taskmanager.data.port": port }),
    cluster.addTaskManager(1, trusting),
  ]);
  const doubter = cluster.launchTaskManager(1, theirs);
  expect(cluster.url).toMatch(/^https:/);
  await expectShufflesToWork(cluster, ca);

  expect([await doubter.exited, doubter.log]).toEqual([1, expect.stringContaining("certificate is not trusted")]);
  const tryDataPort = (tls) => dial({ host, port, tls }, "/", security, never);
  await expect(tryDataPort(null)).rejects.toThrow(/hang up|ECONNRESET/);
  await expect(tryDataPort({ fingerprint: new X509Certificate(ca).fingerprint256 })).rejects.toThrow("not the one");
  const misnamed = readFileSync(theirs["security.ssl.certificate-file"], "utf8");
  await expect(tryDataPort({ ca: misnamed })).rejects.toThrow("ERR_TLS_CERT_ALTNAME_INVALID");
});

describe("a task manager exits and says why", () => {
  const start = (url: string, ...args: string[]) =>
    weir(["taskmanager", "--jobmanager", url, ...args], { env: { WEIR_TOKEN: "" } });

  test("if the job manager has another version", async () => {
    const server = createServer((_, response) =>
      response.writeHead(426).end('{"errors":["It runs Weir 9.0.0, which cannot work with 0.1.0."]}'),
    ).listen(0, host);
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { code, stderr } = await start(`http://${host}:${(server.address() as AddressInfo).port}`);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Cannot register at .* It runs Weir 9.0.0/)]);
  });

  test.each([
    ["taskmanager.registration.timeout=200 ms", 1, /Could not register within .*ECONNREFUSED/],
    ["taskmanager.slot=2", 2, /Unknown option 'taskmanager.slot' for a task manager/],
  ])("with -D %s", async (setting, exitCode, message) => {
    const { code, stderr } = await start(`http://${host}:${await freePort()}`, "-D", setting);
    expect([code, stderr]).toEqual([exitCode, expect.stringMatching(message)]);
  });
});

test("only loopback may be listened on without a token", () => {
  const local = ["127.0.0.1", "127.8.0.1", "::1", "[::1]", "localhost"];
  const others = ["0.0.0.0", "::", "", "192.0.2.1", "localhost.invalid", "127.0.0.1.invalid"];
  expect([...local, ...others].filter(isLoopback)).toEqual(local);
  for (const other of others) {
    expect(() => new Security({}, {}).checkBindHost(other)).toThrow("needs a token");
    expect(() => security.checkBindHost(other)).not.toThrow();
  }
});

test("a token comes from a file before the environment, must be long, and is not printed", () => {
  const path = join(temporaryDirectory(), "token");
  writeFileSync(path, "the-token-in-the-file\n");
  const fromFile = new Security({ "security.token-file": path }, env);
  expect([fromFile.admits("Bearer the-token-in-the-file"), fromFile.admits(`Bearer ${TOKEN}`)]).toEqual([true, false]);
  expect(JSON.stringify(fromFile)).toBe("{}");
  writeFileSync(path, "");
  expect(() => new Security({ "security.token-file": path }, env)).toThrow("at least 16");
});
