import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CancelledError, connect, DataError, SqlError } from "../../src/index.js";
import { TestCluster } from "../support/cluster.js";
import { ENDLESS_QUERY, numbersBelow, runProgram, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { dropFile, publishedLines } from "../streams/support.js";
import { connectTo, copying, detach, endless, eventually, folders, post, reaches, TICKS } from "./support.js";

const cluster = new TestCluster({ taskManagers: [3] });
beforeAll(() => cluster.start());
afterAll(() => cluster.close());

const active = async () => (await cluster.rest("/weir/v1/jobs")).jobs.filter(({ endMs }) => endMs === null);
const isIdle = () => eventually(async () => expect(await active()).toEqual([]));
const isBusy = () => eventually(async () => expect(await active()).toMatchObject([{ state: "RUNNING" }]));

describe("the command line with a target", () => {
  test("prints what it prints without one, from the client's folder and time zone", async () => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, "people.csv"), "name,age\nAda,36\nÉmile,\n");
    writeFileSync(
      join(cwd, "script.sql"),
      `CREATE TABLE people AS SELECT * FROM 'people.csv';
       SELECT * FROM people ORDER BY name;
       SELECT CAST(TO_TIMESTAMP_LTZ(0, 3) AS STRING) AS here, ARRAY[1.50, NULL] AS a, MAP['k', x'00ff'] AS m, ROW(1, 'x') AS r;
       SELECT SUM(n) AS wrapped FROM (VALUES (2147483647), (1)) AS t (n);
       SHOW CREATE TABLE people;
       SET 'execution.runtime-mode' = 'streaming';
       SET 'parallelism.default' = '1';
       SELECT n, COUNT(*) AS c FROM (VALUES (1), (2), (1)) AS t (n) GROUP BY n ORDER BY n LIMIT 5;
       SELECT nme FROM people;`,
    );
    const run = (...more) => weir(["run", "script.sql", ...more], { cwd, env: { TZ: "Asia/Tokyo" } });
    const [embedded, remote] = await Promise.all([run(), run("--target", cluster.url, "--report", "report.json")]);
    expect(embedded.stdout).toContain("1970-01-01 09:00:00");
    expect(embedded.stderr).toMatch(/Warning: [^]*Unknown column 'nme'[^]*script.sql[^]*\^/);
    expect(remote).toEqual(embedded);
    expect(JSON.parse(readFileSync(join(cwd, "report.json"), "utf8"))).toMatchObject({ state: "FINISHED", stream: {} });
  });

  test("runs the shell and TPC-H", async () => {
    const shell = cluster.startWeir(["--format", "csv"]);
    expect(await shell.finish("CREATE TABLE t AS SELECT 7 AS a;\nSELECT b FROM t;\nSELECT a FROM t;\n")).toMatchObject({
      code: 1,
      stdout: "a\n7\n",
      stderr: expect.stringContaining("Unknown column 'b'"),
    });
    const tpch = await cluster.startWeir(["tpch", "6", "--sf", "0.01", "--format", "csv"]).finish();
    expect(tpch.stdout).toBe("revenue\n1193053.2253\n");
    expect(tpch.stderr).toMatch(/region[^]*\] (\d+)\/\1 regions[^]*1 row in/i);
  });

  test("a query dies with its client, and is cancelled by Ctrl-C", async () => {
    for (const [signal, sql] of [
      ["SIGKILL", ENDLESS_QUERY],
      ["SIGKILL", `${TICKS} SELECT * FROM ticks`],
      ["SIGINT", ENDLESS_QUERY],
    ] as const) {
      const client = cluster.startWeir(["run", "-e", sql]);
      await isBusy();
      client.child.kill(signal);
      expect(await client.exited).toBe(signal === "SIGINT" ? 130 : null);
      await isIdle();
    }
  });

  test.for(["SIGKILL", "SIGHUP"] as const)("a streaming INSERT outlives a client that gets %s", async (signal) => {
    dropFile(join(cluster.directory, signal, "in"), "1.json", [{ n: 1 }]);
    const client = cluster.startWeir(["run", "-e", copying(signal)]);
    await client.until(() => client.stderr.includes("has started"));
    client.child.kill(signal);
    await client.exited;
    if (signal === "SIGHUP") expect(client.stderr).toMatch(/Job \w+ runs on/);
    dropFile(join(cluster.directory, signal, "in"), "2.json", [{ n: 2 }]);
    await eventually(() => expect(publishedLines(join(cluster.directory, signal, "out"))).toEqual(["1", "2"]));
    expect(await cluster.startWeir(["cancel", signal]).finish()).toMatchObject({ code: 0 });
    expect(await active()).toEqual([]);
  });

  test("Ctrl-C stops a streaming INSERT at a checkpoint, from which it resumes", async () => {
    dropFile(join(cluster.directory, "interrupted", "in"), "1.json", [{ n: 1 }]);
    const client = cluster.startWeir(["run", "-e", copying("interrupted")]);
    await eventually(() => expect(publishedLines(join(cluster.directory, "interrupted", "out"))).toEqual(["1"]));
    client.child.kill("SIGINT");
    expect(await client.finish()).toMatchObject({
      code: 130,
      stderr: expect.stringContaining("Stopped at checkpoint"),
    });

    dropFile(join(cluster.directory, "interrupted", "in"), "2.json", [{ n: 2 }]);
    const id = await detach(cluster, copying("interrupted"));
    await eventually(() => expect(publishedLines(join(cluster.directory, "interrupted", "out"))).toEqual(["1", "2"]));
    await cluster.rest(`/jobs/${id}`, "PATCH");
    await isIdle();
  });

  test("list, savepoint and stop", async () => {
    const { directory } = cluster;
    dropFile(join(directory, "saved", "in"), "1.json", [{ n: 1 }]);
    const run = (...args) => cluster.startWeir(args).finish();
    const [, id] = (await run("run", "--detached", "--format", "csv", "-e", copying("saved"))).stdout.split("\n");
    await reaches(cluster, id, "RUNNING");
    expect((await run("list", "--format", "csv")).stdout).toMatch(new RegExp(`^job id,.*\n${id},saved,RUNNING,.*\n$`));
    expect(await run("savepoint", id)).toMatchObject({ code: 1, stderr: expect.stringContaining("Name a directory") });
    const [saved, stopped] = [await run("savepoint", id.slice(0, 8), "saves"), await run("stop", "saved", "saves")];
    for (const { stdout } of [saved, stopped]) {
      expect(stdout.startsWith(join(directory, "saves"))).toBe(true);
      expect(readFileSync(join(stdout.trim(), "_metadata")).length).toBeGreaterThan(0);
    }
    expect((await run("list", "--all", "--format", "csv")).stdout).toContain(`${id},saved,FINISHED`);
    expect(await run("cancel", id)).toMatchObject({ code: 1, stderr: `Error: Job ${id} has ended: it is FINISHED.\n` });
  });

  test("a detached script goes on, and each of its streams keeps its own lock", async () => {
    for (const name of ["first", "second"]) dropFile(join(cluster.directory, name, "in"), "1.json", [{ n: 1 }]);
    const both = `${copying("first")}; DROP TABLE source; DROP TABLE target; ${copying("second")}`;
    const second = await detach(cluster, both);
    const first = (await active()).find(({ name }) => name === "first").id;
    await cluster.rest(`/jobs/${first}`, "PATCH");
    await reaches(cluster, first, "CANCELED");
    const again = await eventually(() => detach(cluster, copying("first")));
    const twin = await cluster
      .startWeir(["run", "-e", `${folders("second")} INSERT INTO target SELECT * FROM source`])
      .finish();
    expect(twin).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });
    for (const id of [again, second]) await cluster.rest(`/jobs/${id}`, "PATCH");
    await isIdle();
  });

  test("a script whose client is killed half-way gives up its locks, and resumes", async () => {
    const script = (query) =>
      `${folders("halved")} INSERT INTO target VALUES (1); ${query}; INSERT INTO target VALUES (2)`;
    const client = cluster.startWeir(["run", "--format", "csv", "-e", script(numbersBelow(6))]);
    client.child.stdout.once("data", () => client.child.kill("SIGKILL"));
    await client.exited;
    await eventually(() => detach(cluster, script("SELECT 'short'")));
    expect(publishedLines(join(cluster.directory, "halved", "out"))).toEqual(["1", "2"]);
  });

  test("a job's relative savepoint folder is the client's", async () => {
    const cwd = temporaryDirectory();
    const sql = `SET 'execution.checkpointing.savepoint-dir' = 'here'; ${endless("relative")}`;
    await weir(["run", "--detached", "--target", cluster.url, "-e", sql], { cwd });
    await isBusy();
    expect((await cluster.startWeir(["stop", "relative"]).finish()).stdout).toContain(join(cwd, "here"));
  });

  test.for([
    [["--detached"], "--detached needs a --target"],
    [["--target", "localhost:8081"], "The target must be an address such as"],
  ] as const)("refuses %s", async ([flags, message]) => {
    expect(await weir(["run", "-e", "SELECT 1", ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe("connect with a target", () => {
  test("gives the same rows for parameters of every type", async () => {
    const parameters = [
      null,
      true,
      1,
      2 ** 40,
      0.5,
      -0,
      NaN,
      -Infinity,
      1e300,
      1n,
      2n ** 60n,
      10n ** 30n,
      "é'?",
      new Date(5),
      Uint8Array.of(0, 255),
    ];
    const sql = `SELECT ${parameters.map((_, at) => `? AS p${at}, TYPEOF(?) AS t${at}`).join(", ")}`;
    const rowsOf = async (db) => {
      const rows = [];
      for await (const { row } of db.stream(
        sql,
        parameters.flatMap((value) => [value, value]),
      ))
        rows.push(row);
      await db.close();
      return rows;
    };
    const expected = await rowsOf(await connect());
    expect(expected).toMatchObject([{ p11: `${10n ** 30n}`, p12: "é'?" }]);
    expect(await rowsOf(await connectTo(cluster))).toEqual(expected);
  });

  test("raises the same errors, and keeps sessions apart", async () => {
    const [db, other] = [await connectTo(cluster), await connectTo(cluster)];
    await db.execute("CREATE TABLE t AS SELECT 0 AS zero");
    const failure = (promise) =>
      promise.then(
        () => expect.unreachable(),
        (error) => error,
      );
    expect(await failure(other.query("SELECT *\nFROM t"))).toMatchObject({
      constructor: SqlError,
      position: { line: 2, column: 6 },
    });
    expect(await failure(db.query("SELEKT 1"))).toMatchObject({
      constructor: SqlError,
      position: { line: 1, column: 1 },
    });
    expect(await failure(db.query("SELECT 1 / zero FROM t"))).toBeInstanceOf(DataError);
    await expect(connectTo(cluster, { options: { paralelism: 1 } })).rejects.toThrow("Unknown option 'paralelism'");
    await expect(db.registerIterable("i", "n INT", (async function* () {})())).rejects.toThrow(
      "does not work with a target",
    );

    const controller = new AbortController();
    const aborted = failure(db.query(ENDLESS_QUERY, { signal: controller.signal }));
    await isBusy();
    controller.abort();
    expect(await aborted).toBeInstanceOf(CancelledError);
    const closed = failure(db.query(ENDLESS_QUERY));
    await isBusy();
    await db.close();
    expect(await closed).toBeInstanceOf(CancelledError);
    await expect(db.query("SELECT 1")).rejects.toThrow("The connection is closed.");
  });

  test("takes a large result whole, and goes on after one that was not read", async () => {
    const db = await connectTo(cluster);
    const table = await db.query(`${numbersBelow(6)}; ${numbersBelow(6)}`);
    expect(table.numRows).toBe(1_000_000);
    expect(
      table
        .getChild("n")
        .toArray()
        .reduce((sum, n) => sum + n),
    ).toBe(499_999_500_000n);
  });

  test("a stream waits while its rows are not read, and ends on break", async () => {
    const db = await connectTo(cluster);
    await db.execute("CREATE TABLE flood (s STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000')");
    for await (const { row } of db.stream("SELECT * FROM flood")) {
      expect(row.s).toHaveLength(100);
      const [{ id }] = await active();
      const figures = async () => (await cluster.rest(`/weir/v1/jobs/${id}/metrics`)).vertices.at(-1);
      await eventually(async () =>
        expect(await figures()).toMatchObject({
          recordsInPerSecond: 0,
          backPressuredMsPerSecond: expect.toSatisfy((ms) => ms > 900),
        }),
      );
      expect((await figures()).recordsIn).toBeLessThan(1_000_000);
      break;
    }
    expect(await active()).toEqual([]);
  });

  test("a rescaling policy stays in the client, and is asked there", async () => {
    const rescalingPolicy = {
      decide: ({ vertices }) => ({ targets: { [vertices[0].id]: 2 }, reason: "Two, please." }),
    };
    const options = {
      "execution.checkpointing.dir": join(cluster.directory, "checkpoints"),
      "job.autoscaler.interval": "100 ms",
      "job.autoscaler.stabilization.interval": "0 s",
      "job.autoscaler.metrics.window": "500 ms",
    };
    const db = await connectTo(cluster, { rescalingPolicy, options });
    const id = (await db.query(endless("asked"), { detached: true })).get(0)["job id"];
    await eventually(async () => {
      const { decisions } = await cluster.rest(`/weir/v1/jobs/${id}/scaling-decisions`);
      expect(decisions).toContainEqual(expect.objectContaining({ outcome: "applied", reason: "Two, please." }));
    });
    await cluster.rest(`/jobs/${id}`, "PATCH");
    await isIdle();
  });

  test("a program ends by itself, even without close", async () => {
    const program = `import { connect } from "weir-sql";
      const db = await connect({ target: "${cluster.url}" });
      console.log((await db.query("SELECT 6 * 7 AS n")).get(0).n);`;
    expect(await runProgram(program)).toEqual({ code: 0, stdout: "42\n", stderr: "" });
  });
});

test("any HTTP client gets lines of JSON, and must run statements in order", async () => {
  const { session } = await cluster.rest("/weir/v1/sessions", "POST");
  const script = {
    text: "SELECT ? AS a, CAST(NULL AS INT) AS b; SELECT 2",
    parameters: [{ bigint: "9007199254740993" }],
  };
  expect(await cluster.rest(`/weir/v1/sessions/${session}/scripts`, "POST", script)).toEqual({
    script: 0,
    statements: 2,
  });
  const run = (index) => post(`${cluster.url}/weir/v1/sessions/${session}/scripts/0/statements/${index}`);
  expect(await run(1)).toMatchObject({ status: 409 });
  const events = (await run(0)).body
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.filter(({ kind }) => kind !== "ping").slice(-3)).toMatchObject([
    { kind: "result", columns: [{ name: "a", type: { kind: "BIGINT" } }, { name: "b" }] },
    { kind: "rows", rows: [{ kind: "+I", fields: ["9007199254740993", null] }] },
    { kind: "done" },
  ]);
  expect(await run(0)).toMatchObject({ status: 409 });
});
