/** The fixture was written by a job that was then killed. If this fails, migrate the state; never make the fixture again. */
import { cpSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { openStreamSink } from "../../src/connectors/registry.js";
import { STRING } from "../../src/data/types.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { startWeir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { EXACTLY_ONCE, openSink, PLANNING, readAll, tableOf, until } from "./harness.js";

/** A checkpoint holds whole paths, so it is moved to the test's folder. */
function unpack(checkpoint) {
  const cwd = temporaryDirectory();
  cpSync(join(import.meta.dirname, "fixtures", "connectors-v1"), cwd, { recursive: true });
  for (const folder of ["in", "out"]) mkdirSync(join(cwd, folder));
  const path = join(cwd, "checkpoints", "connectors", checkpoint, "_metadata");
  const body = readFileSync(path, "utf8").replace(/^.*\n/, "").replaceAll("/tmp/weir", cwd);
  writeFileSync(path, `weir-checkpoint 1 ${crc32(body)}\n${body}`);
  const [toTopic, toFiles] = JSON.parse(body).sinks.map(({ prepared }) => prepared);
  return { cwd, toTopic, toFiles };
}

function published(cwd) {
  const names = readdirSync(join(cwd, "out")).filter((name) => !name.startsWith("."));
  return names
    .flatMap((name) =>
      readFileSync(join(cwd, "out", name), "utf8")
        .split("\n")
        .slice(0, -1),
    )
    .sort();
}

test("files that version 1 prepared are published", async () => {
  const { cwd, toFiles } = unpack("chk-3");
  for (const [{ staged, bytes }] of toFiles) writeFileSync(staged, `${"x".repeat(bytes - 1)}\n`);
  const options = { connector: "filesystem", path: join(cwd, "out"), format: "csv" };
  const table = { name: "t", columns: [{ name: "v", type: STRING }], partitionKeys: [], options };
  await (await openStreamSink(table, PLANNING)).commit(toFiles);
  expect(published(cwd)).toEqual(["xxxxx", "xxxxxxxxxxx"]);
});

describeKafka("a checkpoint of version 1", () => {
  test("resumes topics and files where it left off", async () => {
    const kafka = await sharedKafka();
    const { cwd } = unpack("chk-33");
    await Promise.all([kafka.createTopic(2, {}, "stored-in"), kafka.createTopic(1, {}, "stored-out")]);
    const byPartition = [
      ["old 1", "old 2", "new 1"],
      ["old 3", "new 2"],
    ];
    await kafka.produce(
      "stored-in",
      byPartition.flatMap((values, partition) => values.map((value) => ({ partition, value }))),
    );
    for (const age of ["old", "new"]) writeFileSync(join(cwd, "in", `${age}.csv`), `${age} line\n`);
    utimesSync(join(cwd, "in", "old.csv"), 1_700_000_000, 1_700_000_000);

    const job = startWeir(["run", "job.sql"], { cwd, env: { BROKERS: kafka.brokers } });
    await job.until(() => published(cwd).length >= 2);
    await until(async () => expect(await readAll(kafka, "stored-out")).toContain("new line"));
    job.child.kill("SIGTERM");
    await job.exited;
    expect([published(cwd), await readAll(kafka, "stored-out")]).toEqual([["new 1", "new 2"], ["new line"]]);

    // Its transaction was another broker's, so the commit can only say what it held.
    const sink = await openSink(tableOf(kafka, "stored-out", EXACTLY_ONCE));
    const { toTopic } = unpack("chk-2");
    toTopic[0].transaction.producerId = "999999999";
    await expect(sink.commit(toTopic)).rejects.toThrow(/'weir-77d6dec57cf0-0-0-0'.* 1 in .*stored-out.* from offset 0/);
  });
});
