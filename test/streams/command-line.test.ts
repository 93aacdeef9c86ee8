import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeProgress } from "../../src/cli/stream-progress.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { dropFile, parseLines, publishedLines, timestamp, watched } from "./support.js";

const sequence = (end, perSecond = 1_000_000) => `CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '${end}', 'rows-per-second' = '${perSecond}');`;

const ENDLESS = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen');";

describe("formats", () => {
  const sql = "SET 'execution.runtime-mode' = 'streaming'; SELECT SUM(n) AS total FROM (VALUES (1), (2)) AS t (n)";

  test.each([
    ["table", "+-------+\n| total |\n+-------+\n|     3 |\n+-------+\n"],
    ["csv", "total\n3\n"],
    ["json", '{"columns":[{"name":"total","type":"INT"}],"rows":[[3]]}\n'],
  ])("%s gives the final table of an updating result", async (format, stdout) => {
    const stderr = expect.stringMatching(/^Delivery guarantee: .*\n$/);
    expect(await weir(["run", "-e", sql, "--format", format])).toEqual({ code: 0, stdout, stderr });
  });

  test("jsonl gives each change with its kind, as it happens", async () => {
    const input = temporaryDirectory();
    const query = `CREATE TABLE t (n INT) ${watched(input)}; SELECT SUM(n) AS total FROM t`;
    const job = startWeir(["run", "-e", query, "--format", "jsonl"]);
    dropFile(input, "1.json", [{ n: 1 }]);
    await job.until(() => job.stdout === '{"_op":"+I","total":1}\n');
    dropFile(input, "2.json", [{ n: 2 }]);
    await job.until(() => job.stdout.endsWith('\n{"_op":"-U","total":1}\n{"_op":"+U","total":3}\n'));
    job.child.kill("SIGINT");
    expect(await job.exited).toBe(130);
  });

  test("jsonl refuses a column that the kind would hide", async () => {
    const { code, stderr } = await weir(["run", "-e", sql.replace("total", "_op"), "--format", "jsonl"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("column named '_op'")]);
  });

  test.each([
    ["jsonl", /^\{"n":-?\d+\}\n/],
    ["csv", /^n\n-?\d+\n/],
  ])("%s gives inserts as they come, and a closed pipe ends the job", async (format, start) => {
    const job = startWeir(["run", "-e", `${ENDLESS} SELECT * FROM endless`, "--format", format]);
    await job.until(() => start.test(job.stdout));
    job.child.stdout.destroy();
    expect(await job.exited).toBe(0);
  });

  test("a closed pipe ends a job that prints", async () => {
    const sql = `${ENDLESS} CREATE TABLE shown (n INT) WITH ('connector' = 'print'); INSERT INTO shown SELECT n FROM endless`;
    const job = startWeir(["run", "-e", sql]);
    await job.until(() => job.stdout.includes("+I["));
    job.child.stdout.destroy();
    expect(await job.exited).toBe(0);
  });

  test("one that waits for the end of an endless table says how to see rows", async () => {
    const job = startWeir(["run", "-e", `${ENDLESS} SELECT COUNT(*) FROM endless`]);
    await job.until(() => job.stderr.includes("--format jsonl"));
    expect(job.stdout).toBe("");
  });

  test("a LIMIT needs no such advice", async () => {
    const { code, stderr } = await weir(["run", "-e", `${ENDLESS} SELECT * FROM endless LIMIT 3`]);
    expect([code, stderr]).toEqual([0, expect.not.stringContaining("jsonl")]);
  });

  test("a stream that fails leaves no half of a table", async () => {
    const failing = `SET 'execution.runtime-mode' = 'streaming'; ${sequence(9)} SELECT 1 / (n - 9) FROM numbers`;
    const stderr = expect.stringMatching(/by zero[^]*\^/);
    expect(await weir(["run", "-e", failing, "--format", "json"])).toEqual({ code: 1, stdout: "", stderr });
  });
});

test("progress shows records, the watermark, lag, late rows and checkpoints", () => {
  const figures = {
    recordsIn: 1200,
    recordsOut: 3,
    watermark: 86_401_000,
    lag: 5,
    lateRows: 2,
    completedCheckpoints: 4,
  };
  expect(describeProgress(figures)).toBe(
    "1,200 in, 3 out, watermark 1970-01-02 00:00:01, lag 5, 2 late, 4 checkpoints",
  );
  const idle = { ...figures, watermark: null, lag: null, lateRows: 0, completedCheckpoints: 0 };
  expect(describeProgress(idle)).toBe("1,200 in, 3 out");
});

test("a stream without a shuffle restarts only the region that failed", async () => {
  const cwd = temporaryDirectory();
  const sql = `SET 'execution.runtime-mode' = 'streaming'; SET 'parallelism.default' = '3';
    SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'execution.checkpointing.interval' = '50 ms';
    SET 'chaos.mean-time-between-failures' = '400 ms'; SET 'chaos.seed' = '3';
    SET 'restart-strategy.type' = 'fixed-delay';
    SET 'restart-strategy.fixed-delay.attempts' = '1000'; SET 'restart-strategy.fixed-delay.delay' = '0 s';
    ${sequence(3000, 1500).replace("WITH (", "WITH ('scan.parallelism' = '3', ")}
    CREATE TABLE copy (n INT) WITH ('connector' = 'filesystem', 'path' = 'copy', 'format' = 'csv');
    INSERT INTO copy SELECT n FROM numbers`;
  expect(await weir(["run", "-e", sql, "--report", "report.json"], { cwd })).toMatchObject({ code: 0 });
  const report = JSON.parse(readFileSync(join(cwd, "report.json"), "utf8"));
  expect(report).toMatchObject({ state: "FINISHED", regions: 3, tasks: 3, taskAttempts: 3 + report.failures });
  expect(report.failures).toBeGreaterThan(0);
  for (const { vertex, subtask, restarted } of report.failureDetails) {
    expect(restarted).toMatchObject([{ vertex, subtask }]);
  }
  expect(publishedLines(join(cwd, "copy"))).toEqual(Array.from({ length: 3000 }, (_, n) => `${n + 1}`).sort());
});

describeKafka("a partition without rows", () => {
  test("holds the watermark back, and the warning names it and what to set", async () => {
    const kafka = await sharedKafka();
    const topic = await kafka.createTopic(2);
    const messages = [1, 11].map((second) => ({
      partition: 0,
      value: JSON.stringify({ ts: timestamp(second * 1000) }),
    }));
    await kafka.produce(topic, messages);
    const sql = `CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
        'connector' = 'kafka', 'topic' = '${topic}', 'properties.bootstrap.servers' = '${kafka.brokers}', 'format' = 'json');
      SELECT COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end`;
    const stuck = startWeir(["run", "-e", sql, "--format", "jsonl"]);
    await stuck.until(() => stuck.stderr.includes("stuck"));
    expect(stuck.stderr).toMatch(new RegExp(`${topic}\\D+1'.*'table.exec.source.idle-timeout'`));
    expect(stuck.stdout).toBe("");

    const freed = startWeir(["run", "-e", sql, "--format", "jsonl", "-D", "table.exec.source.idle-timeout=100 ms"]);
    await freed.until(() => freed.stdout !== "");
    expect(parseLines(freed.stdout)).toEqual([{ n: 1 }]);
  });
});
