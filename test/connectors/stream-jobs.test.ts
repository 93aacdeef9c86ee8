import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { runProgram, startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { filesIn } from "./support.js";

function put(folder: string, name: string, content: string) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, ".next"), content);
  renameSync(join(folder, ".next"), join(folder, name));
}

const watched = (name: string) => `
  CREATE TABLE ${name} (n INT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'filesystem', 'path' = '${name}', 'format' = 'csv', 'source.monitor-interval' = '20 ms');`;

test("a window over watched directories is printed when the last of them has passed it", async () => {
  const cwd = temporaryDirectory();
  put(join(cwd, "a"), "1", "1\n2\n500\n");
  put(join(cwd, "a"), "2", "3\n");
  put(join(cwd, "b"), "1", "4\n");
  const script = `${watched("a")} ${watched("b")}
    CREATE VIEW ab AS SELECT * FROM a UNION ALL SELECT * FROM b;
    CREATE TABLE sums (n INT) WITH ('connector' = 'print', 'print-identifier' = 'sum', 'sink.parallelism' = '1');
    CREATE TABLE counts (n BIGINT) WITH ('connector' = 'print', 'standard-error' = 'true', 'sink.parallelism' = '1');
    EXECUTE STATEMENT SET BEGIN
      INSERT INTO sums SELECT SUM(n) FROM TUMBLE(TABLE ab, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end;
      INSERT INTO counts SELECT COUNT(*) FROM ab;
    END`;
  const job = startWeir(["run", "-e", script], { cwd });
  await job.until(() => /\+[IU]\[5\]/.test(job.stderr));
  put(join(cwd, "b"), "2", "5\n10\n");
  await job.until(() => job.stdout !== "" && job.stderr.includes("+U[7]"));
  expect(job.stdout).toBe("sum> +I[15]\n");
  expect(job.stderr).toContain("-U[5]");
});

test("a job that is killed leaves each row in its files once", async () => {
  const cwd = temporaryDirectory();
  const out = join(cwd, "out");
  const run = (parallelism: number, rate: number) => [
    ...["run", "-e"],
    `SET 'execution.checkpointing.dir' = 'checkpoints';
    SET 'execution.checkpointing.interval' = '50 ms';
    SET 'execution.runtime-mode' = 'streaming';
    CREATE TABLE numbers (n INT) WITH (
      'connector' = 'datagen', 'rows-per-second' = '${rate}', 'scan.parallelism' = '${parallelism}',
      'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '49999');
    CREATE TABLE copy (n INT, odd INT) PARTITIONED BY (odd) WITH (
      'connector' = 'filesystem', 'path' = 'out', 'format' = 'csv', 'sink.rolling-policy.file-size' = '8 kb');
    INSERT INTO copy SELECT n, n % 2 FROM numbers`,
  ];
  const published = () =>
    (existsSync(out) ? readdirSync(out, { recursive: true }) : []).filter((path) => /part-/.test(`${path}`));
  for (const parallelism of [2, 3, 1]) {
    const before = published().length;
    const job = startWeir(run(parallelism, 200), { cwd });
    await job.until(() => published().length > before + 8);
    job.child.kill("SIGKILL");
    await job.exited;
  }
  expect(await weir(run(2, 1_000_000), { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Resuming"),
  });
  expect(filesIn(out).filter((path) => !basename(path).startsWith("part-"))).toEqual([]);
  const numbers = filesIn(out).flatMap((path) => readFileSync(join(out, path), "utf8").trim().split("\n").map(Number));
  expect(numbers.sort((a, b) => a - b).join()).toBe([...Array(50_000).keys()].join());
});

test("a program ends by itself after its iterable was closed, failed or fell silent", async () => {
  const { code, stdout } = await runProgram(`
    import { connect } from "weir-sql";
    const db = await connect({ onNotice() {} });
    async function* rows(end) {
      try {
        for (let n = 0; n < end; n++) yield { n };
        if (end === 1) throw new Error("no more");
        await new Promise(() => {});
      } finally {
        console.log("closed", end);
      }
    }
    for (const end of [Infinity, 1, 2]) {
      await db.registerIterable("t" + end, "n BIGINT", rows(end));
      try {
        let count = 0;
        for await (const _ of db.stream("SELECT n FROM t" + end + " LIMIT 2")) count++;
        console.log("read", count);
      } catch (error) {
        console.log(error.message.split(": ").at(-1));
      }
    }`);
  expect(code).toBe(0);
  expect(stdout.trim().split("\n").sort()).toEqual(["closed 1", "closed Infinity", "no more", "read 2", "read 2"]);
});
