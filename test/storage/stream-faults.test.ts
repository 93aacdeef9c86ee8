import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CancelledError } from "../../src/common/errors.js";
import { connect } from "../../src/index.js";
import { readCheckpoint, writeSavepoint } from "../../src/runtime/checkpoint/checkpoint-files.js";
import { FailureTolerance, STORAGE_OUTAGE_MS } from "../../src/runtime/checkpoint/failure-tolerance.js";
import { copying, detach } from "../server/support.js";
import { dropFile, publishedLines, watched } from "../streams/support.js";
import { startCluster } from "../support/cluster.js";
import { startWeir } from "../support/processes.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { contentsOf, describeDisks, Disk, FAULTS, naming } from "./disks.js";

const until = (condition: () => boolean) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

const QUERIES = {
  "with state": "SELECT n, COUNT(*) OVER (ORDER BY arrival) FROM source",
  "without state": "SELECT n, n FROM source",
};

/** Numbers arrive one at a time, and each comes out with its place, which is itself. */
class Pipeline {
  readonly input = temporaryDirectory();
  readonly warnings: string[] = [];
  private sent = 0;

  constructor(
    readonly output = temporaryDirectory(),
    readonly checkpoints = temporaryDirectory(),
    private readonly query = QUERIES["with state"],
  ) {}

  get script(): string {
    return `SET 'execution.checkpointing.dir' = '${this.checkpoints}';
      SET 'execution.checkpointing.interval' = '20 ms';
      CREATE TABLE source (n INT, arrival AS PROCTIME()) ${watched(this.input)};
      CREATE TABLE target (n INT, place BIGINT) WITH ('connector' = 'filesystem', 'path' = '${this.output}', 'format' = 'csv');
      INSERT INTO target ${this.query};`;
  }

  async start(options = {}) {
    const onWarning = (message: string) => void this.warnings.push(message);
    const db = await connect({ options: { "parallelism.default": "1", ...options }, onWarning, onNotice() {} });
    onTestFinished(() => db.close());
    const stopping = new AbortController();
    const ended = db.execute(this.script, { signal: stopping.signal }).catch((error) => error.message);
    return { ended, stop: () => (stopping.abort(), ended) };
  }

  send(): void {
    this.sent++;
    dropFile(this.input, `${this.sent}.json`, [{ n: this.sent }]);
  }

  /** Sends a number, and waits until each so far has come out once. */
  async flow(): Promise<void> {
    this.send();
    await until(() => publishedLines(this.output).length >= this.sent);
    const expected = Array.from({ length: this.sent }, (_, index) => `${index + 1},${index + 1}`);
    expect(publishedLines(this.output)).toEqual(expected.sort());
  }

  get staged(): string[] {
    return readdirSync(this.output).filter((name) => name.startsWith("."));
  }
}

describeDisks("a stream", () => {
  describe.each(FAULTS)("whose disk is $fault", ({ fault, cause, strike }) => {
    /** A job frees some room as it goes, so a full disk is filled until the job has met it. */
    async function strikeUntil(disk: Disk, isMet: () => boolean) {
      await strike(disk);
      await until(() => (fault === "full" && disk.fill(), isMet()));
    }

    test.each(Object.keys(QUERIES))("waits for its checkpoints' folder: %s", async (query) => {
      const disk = new Disk();
      const pipeline = new Pipeline(undefined, disk.path, QUERIES[query]);
      const job = await pipeline.start();
      await pipeline.flow();
      await strike(disk);
      pipeline.send();
      await strikeUntil(disk, () => pipeline.warnings.some((text) => naming(disk.path, cause).test(text)));
      disk.repair();
      await pipeline.flow();
      expect(await job.stop()).toBe("The stream was stopped.");
      expect([pipeline.staged, readdirSync(join(disk.path, "target")).sort()]).toEqual([
        [],
        ["_job", expect.stringMatching(/^chk-/), ...(query === "with state" ? ["shared"] : []), "statements.json"],
      ]);
    });

    test("fails if it may tolerate no failed checkpoint, and resumes later", async () => {
      const disk = new Disk();
      const pipeline = new Pipeline(undefined, disk.path);
      const job = await pipeline.start({ "execution.checkpointing.tolerable-failed-checkpoints": "0" });
      await pipeline.flow();
      let failure = "";
      void job.ended.then((message) => (failure = message));
      await strikeUntil(disk, () => failure !== "");
      expect(failure).toMatch(naming(disk.path, cause));
      expect(failure).toContain("tolerable-failed-checkpoints' is 0");
      disk.repair();
      await until(() => !readdirSync(join(disk.path, "target")).some((name) => name.startsWith("_lock")));
      await pipeline.start();
      await pipeline.flow();
    });

    test("is refused at the start", async () => {
      const disk = new Disk();
      await strike(disk);
      const pipeline = new Pipeline(undefined, disk.path);
      const failure = await (await pipeline.start()).ended;
      for (const part of [`Checkpoints cannot be kept in ${disk.path}`, cause]) expect(failure).toContain(part);
    });

    test("waits for its table's folder", async () => {
      const disk = new Disk();
      const pipeline = new Pipeline(disk.path);
      const job = startWeir([]);
      job.child.stdin.end(pipeline.script);
      await pipeline.flow();
      await strike(disk);
      pipeline.send();
      await job.until(() => naming(disk.path, cause).test(job.stderr));
      expect(publishedLines(disk.path)).toEqual(["1,1"]);
      disk.repair();
      await pipeline.flow();
      await until(() => pipeline.staged.length === 0);
    });
  });

  test("is not started if its job manager cannot note it, and earlier records stay", async () => {
    const disk = new Disk();
    const cluster = await startCluster({ taskManagers: [2], settings: { "high-availability.storageDir": disk.path } });
    for (const name of ["a", "b"]) mkdirSync(join(cluster.directory, name, "in"), { recursive: true });
    await detach(cluster, copying("a"));
    const before = contentsOf(disk.path);
    expect(Object.keys(before)).toHaveLength(1);
    for (const { cause, strike } of FAULTS) {
      await strike(disk);
      await expect(detach(cluster, copying("b"))).rejects.toThrow(naming(disk.path, cause));
      expect(contentsOf(disk.path)).toEqual(before);
      disk.repair();
    }
  });
});

test("any file of a job's folder that is cut short or altered is named, and nothing is written", async () => {
  const pipeline = new Pipeline();
  const first = await pipeline.start();
  await pipeline.flow();
  await pipeline.flow();
  await first.stop();
  pipeline.send();
  const [files, output] = [Object.keys(contentsOf(pipeline.checkpoints)), contentsOf(pipeline.output)];
  expect(files.join()).toMatch(/_job,.*_metadata,.*shared.*statements\.json/);
  for (const path of files.map((name) => join(pipeline.checkpoints, name))) {
    const bytes = readFileSync(path);
    const flipped = (at: number) => bytes.map((byte, index) => (index === at ? byte ^ 1 : byte));
    for (const damaged of [bytes.subarray(0, 0), bytes.subarray(0, -2), flipped(0), flipped(bytes.length - 9)]) {
      writeFileSync(path, damaged);
      expect(await (await pipeline.start()).ended).toContain(`${path} is corrupt`);
    }
    writeFileSync(path, bytes);
  }
  expect(contentsOf(pipeline.output)).toEqual(output);
  await pipeline.start();
  await pipeline.flow();
});

test("a savepoint is refused if a state file that it copies has been altered", async () => {
  const pipeline = new Pipeline();
  const job = await pipeline.start();
  await pipeline.flow();
  await job.stop();
  const fileNamed = (part: string) =>
    join(
      pipeline.checkpoints,
      Object.keys(contentsOf(pipeline.checkpoints)).find((name) => name.includes(part)),
    );
  const checkpoint = await readCheckpoint(dirname(fileNamed("_metadata")), {});
  const path = fileNamed("shared");
  writeFileSync(path, readFileSync(path).reverse());
  await expect(writeSavepoint(checkpoint, temporaryDirectory(), {})).rejects.toThrow(`${path} is corrupt`);
});

test("the staged files of a stream without checkpoints go when it is cancelled, or with the next writer", async () => {
  const output = temporaryDirectory();
  const script = `SET 'execution.runtime-mode' = 'streaming'; SET 'parallelism.default' = '1';
    CREATE TABLE ticks (s STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'number-of-rows' = '1000000',
      'fields.s.length' = '10000');
    CREATE TABLE target (s STRING) WITH ('connector' = 'filesystem', 'path' = '${output}', 'format' = 'csv');
    INSERT INTO target SELECT * FROM ticks;`;
  const doomed = startWeir([]);
  doomed.child.stdin.end(script);
  await doomed.until(() => readdirSync(output).length === 1);
  const theirs = readdirSync(output);
  const runBriefly = async (isUnderWay: () => boolean) => {
    const session = openSession();
    const cancelled = expect(runSql(session, script)).rejects.toThrow(CancelledError);
    await until(isUnderWay);
    await Promise.all([session.close(), cancelled]);
  };
  await runBriefly(() => readdirSync(output).length === 2);
  expect(readdirSync(output)).toEqual(theirs);
  doomed.child.kill("SIGKILL");
  await doomed.exited;
  await runBriefly(() => readdirSync(output).some((name) => name !== theirs[0]));
  expect(readdirSync(output)).toEqual([]);
});

describe("failed checkpoints", () => {
  test("end a job once more than the tolerable number come in a row", () => {
    const tolerance = new FailureTolerance(2, () => 0);
    const fail = () => tolerance.checkpointFailed("No")?.message;
    expect([fail(), fail()]).toEqual([undefined, undefined]);
    tolerance.checkpointStored();
    expect([fail(), fail(), fail()]).toEqual([
      undefined,
      undefined,
      expect.stringMatching(/^No\. The job gave up .* is 2/),
    ]);
  });

  test("end it before Kafka would abort what the next checkpoint holds", () => {
    let nowMs = 0;
    const tolerance = new FailureTolerance(Infinity, () => nowMs);
    const failAfter = (ms: number) => ((nowMs += ms), tolerance.storageFailed("No")?.message);
    expect([failAfter(0), failAfter(STORAGE_OUTAGE_MS - 1)]).toEqual([undefined, undefined]);
    tolerance.checkpointStored();
    expect([failAfter(5), failAfter(STORAGE_OUTAGE_MS)]).toEqual([undefined, expect.stringContaining("10 minutes")]);
  });
});
