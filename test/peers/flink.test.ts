import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { missingTool } from "../../scripts/flink/install.js";
import { LocalFlink } from "../../scripts/flink/local-flink.js";
import { connect } from "../../src/index.js";
import { tpchQuery } from "../../tpch/queries.js";
import { columnDefinitions } from "../../tpch/schema.js";
import { parseLines, publishedLines } from "../streams/support.js";
import { sharedKafka } from "../support/kafka.js";
import { ROOT, startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const missing = missingTool();
if (missing !== undefined && process.env.CI) throw new Error(`The Flink tests need ${missing}.`);
if (missing !== undefined) console.warn(`SKIPPED: The Flink tests need ${missing}.`);

const ENDLESS = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '50');";
const NOWHERE = "CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');";
const PATIENT = { timeout: 240_000, interval: 100 };

describe.skipIf(missing !== undefined)("Flink's SQL Gateway as the target", { timeout: 400_000 }, () => {
  let flink: LocalFlink;
  beforeAll(async () => void (flink = await LocalFlink.start({ slots: 3 })), 600_000);
  afterAll(() => flink?.stop());

  const onFlink = (...args: string[]) => ["run", "--target", flink.target, ...args];

  async function open(options = {}) {
    const db = await connect({ target: flink.target, onNotice() {}, ...options });
    onTestFinished(() => db.close());
    return db;
  }

  async function liveJobs() {
    const { jobs } = await (await fetch(`${flink.restUrl}/jobs`)).json();
    return jobs.filter(({ status }) => !["FINISHED", "CANCELED", "FAILED"].includes(status));
  }
  const untilNoJobRuns = () => vi.waitFor(async () => expect(await liveJobs()).toEqual([]), PATIENT);

  async function expectSameOutput(args: string[], cwd = temporaryDirectory()) {
    const [theirs, ours] = await Promise.all([weir(onFlink(...args), { cwd }), weir(["run", ...args], { cwd })]);
    expect(theirs, theirs.stderr).toMatchObject({ code: 0, stdout: ours.stdout });
    return theirs.stdout;
  }

  test("TPC-H Query 3 prints what Weir prints", async () => {
    const cwd = temporaryDirectory();
    await weir(["tpch", "generate", "--sf", "0.01", "--to", "tbl", "--out", "data"], { cwd });
    const tables = ["customer", "orders", "lineitem"].map(
      (table) => `CREATE TABLE ${table} (${columnDefinitions(table)}) WITH (
        'connector' = 'filesystem', 'path' = 'data/${table}.tbl', 'format' = 'csv', 'csv.field-delimiter' = '|');`,
    );
    const output = await expectSameOutput(["--format", "json", "-e", tables.join("") + tpchQuery(3, 0.01)], cwd);
    expect(JSON.parse(output).rows).toHaveLength(10);
  });

  test("values of every type arrive exactly, also in the hour when clocks go back", async () => {
    const instant = "TO_TIMESTAMP_LTZ(1729989000000, 3)";
    const values = [
      ...["9007199254740993", "CAST('12345678901234567890123456.7890123456' AS DECIMAL(38, 10))"],
      ...["CAST(100 AS DECIMAL(5, 2))", "CAST(-7 AS TINYINT)", "CAST('NaN' AS DOUBLE)", "CAST(1.1 AS FLOAT)", "TRUE"],
      ...["CAST('é \"12\" 😀' AS STRING)", "x'00ff'", "DATE '1969-12-31'", "TIME '10:11:12'", "CAST(NULL AS INT)"],
      ...["TIMESTAMP '2020-01-01 10:00:00.123456789'", instant, `CAST(${instant} AS STRING)`, `ARRAY[${instant}]`],
      ...["TO_TIMESTAMP_LTZ(1729992600000, 3)", "MAP['a', 9007199254740993]", `ROW(1, ${instant})`, "INTERVAL '1' DAY"],
    ];
    const query = `SELECT ${values.map((value, at) => `${value} AS c${at}`).join(", ")}`;
    const output = await expectSameOutput([
      "--format",
      "json",
      "-D",
      "table.local-time-zone=Europe/Paris",
      "-e",
      query,
    ]);
    expect(output).toContain("9007199254740993");
    expect(output).toContain("2024-10-27 02:30:00.000");
  });

  test("parameters are values", async () => {
    const given = ["it's -- ?", -5, 2n ** 62n + 1n, 0.1, true, new Uint8Array([1, 2]), new Date(1500)];
    const sql = `SELECT ${given.map((_, at) => `? AS p${at}`).join(", ")}, 1-? AS less`;
    const [theirs, ours] = [await open(), await open({ target: undefined })];
    const rowsOf = async (db) => (await db.stream(sql, [...given, -1]).next()).value;
    expect(await rowsOf(theirs)).toEqual(await rowsOf(ours));
  });

  test("an updating result is folded and sorted, and an INSERT is waited for", async () => {
    const cwd = temporaryDirectory();
    const script = `
      CREATE TABLE t (k STRING, n DECIMAL(9, 0)) WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'json');
      INSERT OVERWRITE t VALUES ('a', 100000), ('b', 5), ('a', 2);
      SET 'execution.runtime-mode' = 'streaming';
      SELECT k, SUM(n) AS total FROM t GROUP BY k ORDER BY total LIMIT 5;`;
    const { stdout, stderr } = await weir(onFlink("--format", "csv", "-e", script), { cwd });
    expect(stdout, stderr).toBe("k,total\nb,5\na,100002\n");
    expect(publishedLines(join(cwd, "t"))).toEqual(['{"k":"a","n":100000}', '{"k":"a","n":2}', '{"k":"b","n":5}']);
  });

  test("errors give the cause and the place, without a stack trace", async () => {
    const db = await open();
    const failure = (sql) => db.execute(sql).catch((error) => error);
    expect(await failure(`${NOWHERE}\n  SELECT 1, nope FROM (VALUES (1))`)).toMatchObject({
      name: "SqlError",
      message: expect.stringMatching(/^Flink: Column 'nope' not found in any table\n {2}at line 2, column 13\n/),
    });
    expect((await failure("SELECT 1, FROM t")).message).toMatch(/^Flink: Incorrect syntax near the keyword 'FROM'\.\n/);
    const badCast = "SELECT CAST(x AS INT) FROM (VALUES ('1'), ('z')) AS t (x)";
    for (const sql of [`INSERT INTO nowhere ${badCast}`, badCast]) {
      expect(await db.query(sql).catch((error) => error)).toMatchObject({
        name: "JobError",
        message: "Flink: java.lang.NumberFormatException: For input string: 'z'. Invalid character found.",
      });
    }
    expect((await failure("SELECT MAP[1, 2] AS m")).message).toContain("a map whose keys are not text");
  });

  test("a LIMIT ends a query without end, and closing cancels an INSERT", async () => {
    const notices = [];
    const db = await open({ onNotice: (notice) => notices.push(notice) });
    expect((await db.query(`${ENDLESS} ${NOWHERE} SELECT n FROM endless LIMIT 3`)).numRows).toBe(3);
    await untilNoJobRuns();
    const inserting = db.execute("INSERT INTO nowhere SELECT n FROM endless").catch((error) => error);
    await vi.waitFor(() => expect(notices.join()).toMatch(/Flink job \w{32} is running/), PATIENT);
    await db.close();
    expect(await inserting).toMatchObject({ name: "CancelledError" });
    await untilNoJobRuns();
  });

  test("a detached INSERT runs on until it is stopped by its id", async () => {
    const insert = `${ENDLESS} ${NOWHERE} INSERT INTO nowhere SELECT n FROM endless`;
    const { stdout } = await weir(onFlink("--detached", "--format", "jsonl", "-e", insert));
    const id = JSON.parse(stdout)["job id"];
    expect(await liveJobs()).toMatchObject([{ id }]);
    await (await open()).execute(`STOP JOB '${id}'`);
    await untilNoJobRuns();
  });

  test("the Kafka example runs, stops on Ctrl-C, and resumes without repeats", async () => {
    const [cwd, kafka] = [temporaryDirectory(), await sharedKafka()];
    const topics = { orders: await kafka.createTopic(2), sales: await kafka.createTopic(2) };
    for (const name of ["fill.sql", "job.sql", "watch.sql"]) {
      const script = readFileSync(join(ROOT, "examples", "kafka", name), "utf8")
        .replaceAll("127.0.0.1:9092", kafka.brokers)
        .replace(/'topic' = '(\w+)'/g, (_, topic) => `'topic' = '${topics[topic]}'`);
      writeFileSync(join(cwd, name), script);
    }
    const start = (...args) => startWeir(onFlink(...args), { cwd });
    const interrupt = async (running) => {
      running.child.kill("SIGINT");
      expect(await running.exited, running.stderr).toBe(130);
    };
    const [fill, job, watch] = [start("fill.sql"), start("job.sql"), start("watch.sql", "--format", "jsonl")];
    const latestWindow = () => Math.max(0, ...parseLines(watch.stdout).map(({ up_to }) => Date.parse(`${up_to}Z`)));
    await job.until(() => latestWindow() > 0 && job.stderr.includes("is running"), PATIENT.timeout);
    await interrupt(job);

    const stoppedAt = Date.now();
    const again = start("job.sql", "-D", /-D (\S+)/.exec(job.stderr)[1]);
    await again.until(() => latestWindow() > stoppedAt, PATIENT.timeout);
    for (const running of [fill, again, watch]) await interrupt(running);
    await untilNoJobRuns();
    expect(parseLines(watch.stdout).filter(({ repeats }) => repeats !== 0)).toEqual([]);

    const messages = await kafka.readCommitted(Object.values(topics), { leaveOpen: true });
    const rowsOf = (name) => messages.filter(({ topic }) => topic === name).map(({ value }) => JSON.parse(value));
    const [orders, sales] = [rowsOf(topics.orders), rowsOf(topics.sales)];
    const ms = (text) => Date.parse(`${text}Z`);
    expect(sales.length).toBeGreaterThan(3);
    for (const { window_end, product, quantity } of sales) {
      const inWindow = ({ placed }) => ms(placed) < ms(window_end) && ms(placed) >= ms(window_end) - 5000;
      const own = orders.filter((order) => order.product === product && inWindow(order));
      expect(quantity).toBe(own.reduce((sum, order) => sum + order.quantity, 0));
    }
  });
});
