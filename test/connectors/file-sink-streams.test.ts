import { readFileSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DataError } from "../../src/common/errors.js";
import { loadConnector, openStreamSink } from "../../src/connectors/registry.js";
import { batchOf } from "../../src/data/builders.js";
import { INT, STRING, TINYINT } from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import { planStream, streamContext } from "./stream-support.js";
import { fieldsOf, filesIn, planningContext, planScan, tableOf, typesOf } from "./support.js";

const FIELDS = fieldsOf({ id: INT, k: STRING });
const rowsOf = (from: number, to: number): Value[][] =>
  Array.from({ length: to - from }, (_, index) => [from + index, "a"]);

async function openSinkOf(format = "csv", options = {}, keys: string[] = []) {
  const planning = planningContext();
  const table = tableOf(FIELDS, { connector: "filesystem", path: "deep/t", format, ...options }, keys);
  const root = join(planning.directory, "deep/t");
  const sink = await openStreamSink(table, planning);
  const types = [...typesOf(FIELDS), ...(sink.accepts === "insert-only" ? [] : [TINYINT])];
  async function writer(job = "job", attempt = 0, subtask = 0) {
    const id = { job, attempt, subtask };
    const own = await (await loadConnector("filesystem")).writeStream!(sink.spec, { ...streamContext(), writer: id });
    const write = (rows: Value[][]) => own.write(batchOf(types, rows));
    const prepare = async (rows: Value[][] = []) => {
      await write(rows);
      return JSON.parse(JSON.stringify(await own.prepare()));
    };
    return { past: { ...id, lastPrepared: null }, write, prepare, close: () => own.close() };
  }
  const visible = async () => (await planScan(table, planning)).rows();
  return { planning, table, root, sink, writer, visible, files: () => filesIn(root) };
}

describe("a stream's files", () => {
  test.each(["csv", "json", "parquet", "arrow"])("of %s appear at each commit, once", async (format) => {
    const { sink, writer, visible, files } = await openSinkOf(format, {}, ["k"]);
    const one = await writer();
    const first = await one.prepare([
      [1, "a/b"],
      [2, null],
      [3, "a/b"],
    ]);
    const second = await one.prepare([[4, "a/b"]]);
    expect(await one.prepare()).toEqual([]);
    await one.close();
    expect(await visible()).toEqual([]);
    await sink.commit([first]);
    expect(await visible()).toEqual([
      [2, null],
      [1, "a/b"],
      [3, "a/b"],
    ]);
    await sink.commit([first, second]);
    expect(await visible()).toEqual([
      [2, null],
      [1, "a/b"],
      [3, "a/b"],
      [4, "a/b"],
    ]);
    expect(files().map((path) => basename(path).slice(0, 5))).toEqual(["part-", "part-", "part-"]);
  });

  test("hold updates as debezium-json", async () => {
    const { sink, writer, table, planning } = await openSinkOf("debezium-json");
    const one = await writer();
    await sink.commit([
      await one.prepare([[1, "a", 0]]),
      await one.prepare([
        [1, "a", 1],
        [1, "b", 2],
      ]),
    ]);
    expect((await (await planStream(table, planning)).run()).rows).toEqual([
      [1, "a", 0],
      [1, "a", 3],
      [1, "b", 0],
    ]);
  });

  test("roll at their size, in order", async () => {
    const { sink, writer, visible, files, root } = await openSinkOf("csv", { "sink.rolling-policy.file-size": "1kb" });
    await sink.commit([await (await writer()).prepare(rowsOf(1000, 3000))]);
    const sizes = files().map((name) => statSync(join(root, name)).size);
    expect(sizes.filter((size) => size === 1029)).toHaveLength(13);
    expect(await visible()).toEqual(rowsOf(1000, 3000));
  });

  test.each([
    ["rollover", ["1,a\n2,a\n", "3,a\n4,a\n"]],
    ["inactivity", ["1,a\n2,a\n3,a\n", "4,a\n"]],
  ])("roll at their %s interval", async (kind, contents) => {
    const { sink, writer, files, root } = await openSinkOf("csv", { [`sink.rolling-policy.${kind}-interval`]: "10 s" });
    const one = await writer();
    const clock = vi.spyOn(Date, "now");
    onTestFinished(() => clock.mockRestore());
    for (const [index, seconds] of [100, 103, 110, kind === "rollover" ? 119 : 120].entries()) {
      clock.mockReturnValue(seconds * 1000);
      await one.write(rowsOf(index + 1, index + 2));
    }
    await sink.commit([await one.prepare()]);
    expect(files().map((name) => readFileSync(join(root, name), "utf8"))).toEqual(contents);
  });

  test("that are lost or cut short are named", async () => {
    const { sink, writer } = await openSinkOf();
    const prepared = await (await writer()).prepare(rowsOf(0, 2));
    const [{ staged }] = prepared;
    renameSync(staged, `${staged}-away`);
    await expect(sink.commit([prepared])).rejects.toThrow(DataError);
    await expect(sink.commit([prepared])).rejects.toThrow(`Output is lost: ${staged} is gone`);
    renameSync(`${staged}-away`, staged);
    truncateSync(staged, 3);
    await expect(sink.commit([prepared])).rejects.toThrow("has 3 bytes instead of 8");
  });

  test("are discarded for dead writers and nobody else", async () => {
    const { sink, writer, visible, files, root } = await openSinkOf();
    const dead = await writer("job", 1, 1);
    await sink.commit([await dead.prepare(rowsOf(0, 1))]);
    await dead.prepare(rowsOf(90, 91));
    const others = [await writer("job", 1, 10), await writer("job", 11, 1), await writer("../job", 1, 1)];
    const prepared = await Promise.all(others.map((other, index) => other.prepare(rowsOf(index + 1, index + 2))));
    await sink.discard([dead.past]);
    await sink.commit(prepared);
    expect([(await visible()).sort(), files().length]).toEqual([rowsOf(0, 4), 4]);
    rmSync(root, { recursive: true });
    await expect(sink.discard([dead.past])).resolves.toBeUndefined();
  });

  test("that were not prepared go when their writer closes", async () => {
    const { writer, files } = await openSinkOf("csv", { "sink.rolling-policy.file-size": "10" });
    const one = await writer();
    await one.write(rowsOf(0, 10));
    expect(files()).not.toEqual([]);
    await one.close();
    expect(files()).toEqual([]);
  });
});
