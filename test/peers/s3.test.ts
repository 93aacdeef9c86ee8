import { randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { storageFor } from "../../src/runtime/storage/storage.js";
import { testStorage } from "../storage/contract.js";
import { dropFile, publishedLines, timestamp, watched } from "../streams/support.js";
import { condaEnvironment } from "../support/conda.js";
import { startWeir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { BUCKET, freePorts, startSeaweed } from "./support/seaweed.js";

const prefix = condaEnvironment(["seaweedfs"]);

const SCRIPT = `
  SET 'execution.checkpointing.interval' = '100 ms';
  CREATE TABLE events (k INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) ${watched("events")};
  CREATE TABLE totals (k INT, total INT) WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');
  INSERT INTO totals SELECT k, SUM(n) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY k, window_start, window_end;`;

describe.skipIf(prefix === null)("S3", () => {
  let server: Awaited<ReturnType<typeof startSeaweed>>;
  beforeAll(async () => void (server = await startSeaweed(prefix!)));
  afterAll(() => server?.stop());

  const newFolder = () => `s3://${BUCKET}/${randomUUID()}`;
  const start = (cwd: string, options: Record<string, string>) => {
    const flags = Object.entries({ ...server.settings, ...options }).flatMap((pair) => ["-D", pair.join("=")]);
    return startWeir(["run", "-e", SCRIPT, ...flags], { cwd });
  };

  testStorage(() => ({ folder: newFolder(), settings: server.settings }));

  test("a large file goes up in parts", async () => {
    const path = `${newFolder()}/large`;
    const storage = await storageFor(path, server.settings);
    const pieces = Array.from({ length: 5 }, () => randomBytes(7 * 2 ** 20));
    await storage.write(path, pieces);
    expect((await storage.read(path))!.equals(Buffer.concat(pieces))).toBe(true);
  });

  test("a job is killed, resumes at another parallelism, and moves to a disk through a savepoint", async () => {
    const cwd = temporaryDirectory();
    const keys = [1, 2, 3, 4, 5];
    /** Opens a window with two rows for each key, the first of which closes the window before. */
    const add = (round: number) =>
      dropFile(
        join(cwd, "events"),
        `${round}.json`,
        [1, 2].flatMap((second) => keys.map((k) => ({ k, n: round, ts: timestamp((round * 10 + second) * 1000) }))),
      );
    const totals = () => publishedLines(join(cwd, "totals"));
    const runRound = async (round: number, signal: NodeJS.Signals, options: Record<string, string>) => {
      add(round);
      const job = start(cwd, options);
      await job.until(() => totals().length >= (round - 1) * keys.length);
      job.child.kill(signal);
      return (await job.finish()).stderr;
    };
    const checkpoints = { "execution.checkpointing.dir": newFolder() };
    add(1);
    await runRound(2, "SIGKILL", { ...checkpoints, "parallelism.default": "2" });
    const saving = { ...checkpoints, "execution.checkpointing.savepoint-dir": newFolder() };
    const stderr = await runRound(3, "SIGTERM", { ...saving, "parallelism.default": "3" });
    expect(stderr).toContain(checkpoints["execution.checkpointing.dir"]);
    expect(existsSync(join(cwd, "s3:"))).toBe(false);
    const [, savepoint] = /^Savepoint: (s3:.*)$/m.exec(stderr)!;
    await runRound(4, "SIGTERM", {
      "execution.checkpointing.dir": "local",
      "execution.state-recovery.path": savepoint,
    });
    expect(totals()).toEqual(keys.flatMap((k) => [2, 4, 6].map((total) => `${k},${total}`)));
    const storage = await storageFor(savepoint, server.settings);
    const kept = await storage.list(`${checkpoints["execution.checkpointing.dir"]}/totals`);
    expect(kept.filter((name) => name.startsWith("chk-"))).toHaveLength(1);
  });

  test("a wrong secret, a missing bucket and a server that is down are each named", async () => {
    const fail = async (options: Record<string, string>) => {
      const all = { "execution.checkpointing.dir": newFolder(), "s3.attempts.maximum": "0", ...options };
      const { code, stderr } = await start(temporaryDirectory(), all).finish();
      expect(code).toBe(1);
      expect(stderr).not.toMatch(/not-a-real-secret|wrong-secret/);
      return stderr;
    };
    const [port] = await freePorts(1);
    expect(await fail({ "s3.secret-key": "wrong-secret" })).toMatch(/Cannot read s3:.*signature/);
    expect(await fail({ "execution.checkpointing.dir": "s3://absent/a" })).toMatch(/s3:\/\/absent\/a.*bucket/);
    expect(await fail({ "s3.endpoint": `http://127.0.0.1:${port}` })).toMatch(/Cannot read s3:.*ECONNREFUSED/);
  });
});
