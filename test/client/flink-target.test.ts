// What is sent to Flink's SQL Gateway, and what never is. test/peers/flink.test.ts has the real one answer.
import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { text as readText } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { FlinkError } from "../../src/client/flink/flink-error.js";
import { openFlinkTarget } from "../../src/client/flink/flink-target.js";
import { parseKeepingDigits } from "../../src/client/flink/values.js";

async function serve(answer) {
  const server = createServer(async (request, response) => {
    const [status, body] = answer(request, await readText(request));
    response.writeHead(status).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${server.address().port}`);
}

/** A gateway that says "OK" to everything. */
async function recordingTarget(settings = {}) {
  const sent: string[] = [];
  const url = await serve((request, body) => {
    if (request.url.endsWith("/statements")) sent.push(JSON.parse(body).statement);
    return [200, JSON.stringify({ sessionHandle: "s", operationHandle: "o", resultType: "EOS" })];
  });
  const target = await openFlinkTarget({ url, settings });
  onTestFinished(() => target.close());
  async function run(text: string) {
    sent.length = 0;
    for (const statement of await target.prepare({ text })) (await statement.execute({}))?.release();
    return sent.filter((statement) => !/^(DESCRIBE|STOP) JOB/.test(statement));
  }
  return { run, sent };
}

const FILE = "CREATE TABLE f (a INT) WITH ('connector' = 'filesystem', 'path' = '/f', 'format' = 'parquet')";
const TOPIC = `CREATE TABLE k (a INT) WITH ('connector' = 'kafka', 'topic' = 't', 'format' = 'raw',
  'properties.bootstrap.servers' = '127.0.0.1:1', 'sink.delivery-guarantee' = 'exactly-once')`;

describe("Weir's own features are refused before anything is sent", () => {
  test.each([
    ["CREATE TABLE m (a INT)", "A table in memory"],
    ["CREATE TABLE m AS SELECT 1 AS a", "A table in memory"],
    ["SELECT * FROM 'x.csv'", "Reading a file by its path"],
    ["SET 'chaos.seed' = '1'", "The option 'chaos.seed'"],
    ["SELECT /*+ PARALLELISM(2) */ a FROM f", "The hint PARALLELISM"],
    ["SELECT * FROM (SELECT /*+ SLOT_SHARING_GROUP('g') */ a FROM f)", "The hint SLOT_SHARING_GROUP"],
    ["SELECT a FROM f /*+ OPTIONS('scan.slot-sharing-group' = 'g') */", "The table option 'scan.slot-sharing-group'"],
    ["CREATE TABLE h WITH ('csv.header' = 'true') LIKE f", "The table option 'csv.header'"],
    ["CREATE TABLE h WITH ('format' = 'arrow') LIKE f", "The arrow format"],
    ["CREATE OR REPLACE VIEW v AS SELECT 1", "CREATE OR REPLACE VIEW"],
    ["CREATE FUNCTION g AS 'g.mjs' LANGUAGE JAVASCRIPT", "LANGUAGE JAVASCRIPT"],
    ["SELECT a::STRING FROM f", "The operator ::"],
    ["SELECT a FROM f WHERE a != 1", "The operator !="],
    ['SELECT "a" FROM f', "A name in double quotes"],
    ["SELECT a FROM f GROUP BY 1", "A position in GROUP BY"],
  ])("%s", async (statement, feature) => {
    const { run, sent } = await recordingTarget();
    const error = await run(`${FILE};\n${statement}`).catch((thrown) => thrown);
    expect(error.message).toContain(`${feature} is Weir's own`);
    expect(error.position.line).toBe(2);
    expect(sent).toEqual([]);
  });

  test("also among the first options", async () => {
    await expect(recordingTarget({ "chaos.seed": "1" })).rejects.toThrow("'chaos.seed' is Weir's own");
    await expect(recordingTarget({ "table.optimizer.enabled": "false" })).rejects.toThrow("is Weir's own");
    await recordingTarget({
      "execution.checkpointing.tolerable-failed-checkpoints": "3",
      "taskmanager.memory.managed.size": "1 gb",
    });
  });
});

test("Flink's own statements and options pass as written", async () => {
  const { run } = await recordingTarget();
  const script = ["CREATE CATALOG c WITH ('type' = 'paimon')", "USE CATALOG c", "CREATE TABLE t (a INT)"];
  const sent = await run(`SET 'state.backend.type' = 'rocksdb';; ${script.join("; -- ;\n")}`);
  expect(sent).toEqual(expect.arrayContaining([...script, "SET 'state.backend.type' = 'rocksdb'"]));
});

test("Weir's defaults are set once, and the mode follows each statement's tables", async () => {
  const { run } = await recordingTarget({ "execution.checkpointing.dir": "saved" });
  await run(`${FILE}; ${TOPIC}; CREATE VIEW v AS SELECT * FROM k`);
  expect(await run("INSERT INTO k SELECT * FROM f")).toEqual([
    "SET 'table.optimizer.join-reorder-enabled' = 'true'",
    "SET 'table.optimizer.runtime-filter.enabled' = 'true'",
    "SET 'restart-strategy.type' = 'fixed-delay'",
    "SET 'restart-strategy.fixed-delay.attempts' = '3'",
    "SET 'restart-strategy.fixed-delay.delay' = '50 ms'",
    `SET 'execution.checkpointing.dir' = 'file://${resolve("saved")}'`,
    "SET 'table.optimizer.join.broadcast-threshold' = '67108864'",
    "SET 'execution.runtime-mode' = 'batch'",
    "SET 'table.dml-sync' = 'true'",
    "INSERT INTO k SELECT * FROM f",
  ]);
  expect(await run("INSERT INTO k SELECT * FROM f")).toHaveLength(1);
  expect(await run("INSERT INTO f SELECT * FROM v")).toEqual(
    expect.arrayContaining([
      "RESET 'restart-strategy.type'",
      "SET 'execution.runtime-mode' = 'streaming'",
      "SET 'execution.checkpointing.interval' = '3 s'",
    ]),
  );
  const chosen = await run("SET 'execution.runtime-mode' = 'batch'; INSERT INTO f SELECT * FROM v");
  expect(chosen).toContain("SET 'execution.runtime-mode' = 'batch'");
});

test("variables come from the client's environment", async () => {
  process.env.WEIR_TEST_KEY = "it's secret";
  onTestFinished(() => void delete process.env.WEIR_TEST_KEY);
  const { run } = await recordingTarget();
  const sent = await run(`SET 'some.key' = '\${env:WEIR_TEST_KEY}';
    CREATE CATALOG c WITH ('type' = 'jdbc', 'password' = '\${env:WEIR_TEST_KEY}');
    ${FILE.replace("'/f'", () => "'/$${env:A}'")};
    INSERT INTO f /*+ OPTIONS('a' = '\${env:WEIR_TEST_KEY}') */ SELECT 1`);
  expect(sent.filter((statement) => statement.includes("= 'it''s secret'"))).toHaveLength(3);
  expect(sent.join()).toContain("'path' = '/${env:A}'");
});

test("table.dml-sync = false leaves an INSERT running", async () => {
  const { run } = await recordingTarget({ "table.dml-sync": "false" });
  expect(await run(`${FILE}; INSERT INTO f SELECT 1`)).toContain("SET 'table.dml-sync' = 'false'");
});

test("tables get Weir's defaults and absolute paths", async () => {
  const { run } = await recordingTarget();
  const [topic, file] = await run(`${TOPIC}; ${FILE.replace("'/f'", "'it''s'").replace("parquet", "json")}`);
  expect(topic).toContain("'properties.isolation.level' = 'read_committed', 'scan.startup.mode' = 'earliest-offset'");
  expect(topic).toContain("'sink.transactional-id-prefix' = 'weir-t-k'");
  expect(file).toContain(`'path' = '${resolve("it''s")}', 'format'`);
  expect(file).toContain("'json.encode.decimal-as-plain-number' = 'true'");
  const [grouped] = await run(TOPIC.replace("k (", "g (").replace("'topic'", "'properties.group.id' = 'g', 'topic'"));
  expect(grouped).not.toContain("scan.startup.mode");
});

test.each([
  [404, '{"errors":["Not found: /v2/sessions"]}', "does not answer as Flink's SQL Gateway does (HTTP 404)"],
  [200, "<html>", "HTTP 200 without JSON"],
  [401, "", "refused access"],
])("another server is named as such: HTTP %i", async (status, body, message) => {
  const url = await serve(() => [status, body]);
  await expect(openFlinkTarget({ url, settings: {} })).rejects.toThrow(message);
});

test("numbers keep their digits, and strings stay as they are", () => {
  expect(parseKeepingDigits(String.raw`[9007199254740993,-1E+2,"1 \" 2\\",true,{"3":0.10}]`)).toEqual([
    ...["9007199254740993", "-1E+2", '1 " 2\\', true],
    { 3: "0.10" },
  ]);
});

test("an error shows no secret", () => {
  const trace = "org.apache.flink.table.api.ValidationException: Bad table\n\n'password'='hunter2'\n\tat a.B(B.java:1)";
  expect(new FlinkError(trace).message).toBe("Flink: Bad table\n'password'='*******'");
});
