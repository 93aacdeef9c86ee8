import { appendFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { needsStream, openSource } from "../../src/connectors/registry.js";
import { INT, STRING } from "../../src/data/types.js";
import { planStream, type Positions } from "./stream-support.js";
import { dataFile, fieldsOf, insert, planningContext, tableOf, writeFile } from "./support.js";

const FIELDS = fieldsOf({ id: INT });
const filesOf = (format: string, options = {}, fields = FIELDS, keys: string[] = []) =>
  tableOf(fields, { connector: "filesystem", path: "t", format, ...options }, keys);
const ids = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => [from + index]);
const lines = (from: number, to: number) => `${ids(from, to).join("\n")}\n`;

function folder() {
  const planning = planningContext();
  const at = (name: string) => join(planning.directory, "t", name);
  const put = (name: string, content: string) => {
    dataFile(at(".next"), content);
    renameSync(at(".next"), at(name));
  };
  return { planning, at, put };
}

describe("a bounded directory", () => {
  test.each(["csv", "json", "parquet", "arrow"])("of %s restores at any parallelism", async (format) => {
    const { planning, at } = folder();
    const edges = [0, 17_000, 17_001, 26_000, 26_005];
    for (let file = 1; file < edges.length; file++) {
      await writeFile(format, at(`part-${file}`), FIELDS, ids(edges[file - 1], edges[file]));
    }
    const stream = await planStream(filesOf(format), planning);
    const runs = fc.array(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 4 })), { maxLength: 4 });
    const property = fc.asyncProperty(runs, async (stops) => {
      let positions: Positions | null = null;
      const read: number[] = [];
      for (const [parallelism, events] of [...stops, [2, Infinity]]) {
        const run = await stream.run(parallelism, positions, events);
        positions = run.positions;
        for (const [id] of run.rows) read.push(id as number);
      }
      const byFile = edges.slice(1).flatMap((end, file) => read.filter((id) => id >= edges[file] && id < end));
      expect(byFile.join()).toBe(ids(0, 26_005).join());
    });
    await fc.assert(property, { seed: 1, numRuns: 6 });
  });

  test("resumes inside a later range of a large file", async () => {
    const { planning, put } = folder();
    const padding = "x".repeat(2000);
    put(
      "a",
      ids(0, 20_000)
        .map(([id]) => `${id},${padding}\n`)
        .join(""),
    );
    const stream = await planStream(filesOf("csv", {}, fieldsOf({ id: INT, padding: STRING })), planning);
    const first = stream.reader();
    await first.read(() => first.rows.length > 18_000);
    await first.close();
    const rest = await stream.run(3, first.positions);
    expect((first.positions.get("a") as number[])[2]).toBeGreaterThan(0);
    expect([...first.rows, ...rest.rows].map(([id]) => id).join()).toBe(ids(0, 20_000).join());
  });

  test("assigns every file before reading any, so that none is late", async () => {
    const { planning, at } = folder();
    dataFile(at("k=b/1"), "2");
    dataFile(at("k=a/1"), "1");
    const stream = await planStream(filesOf("csv", {}, fieldsOf({ id: INT, k: STRING }), ["k"]), planning);
    const { events, rows } = await stream.reader().read();
    expect(events.map(({ kind }) => kind)).toEqual(["assigned", "rows", "finished", "rows", "finished"]);
    expect([...(events[0] as { positions: Positions }).positions.keys()]).toEqual(["k=a/1", "k=b/1"]);
    expect(rows).toEqual([
      [1, "a"],
      [2, "b"],
    ]);
    expect([stream.source.bounded, stream.scan.usefulReaders]).toEqual([true, 2]);
  });

  test("reports a file that changed or went away under a position", async () => {
    const { planning, at, put } = folder();
    put("a", lines(0, 3));
    put("b", lines(3, 20_000));
    const resume = async (positions: Positions) => (await planStream(filesOf("csv"), planning)).run(2, positions);
    const { positions: midway } = await (await planStream(filesOf("csv"), planning)).run(1, null, 4);
    const { positions: atEnd } = await resume(midway);
    appendFileSync(at("b"), "7\n");
    await expect(resume(midway)).rejects.toThrow(`${at("b")} has changed since the checkpoint`);
    expect(await resume(atEnd)).toMatchObject({
      rows: [],
      warnings: [expect.stringContaining("changed after it was")],
    });
    put("b", "");
    await expect(resume(midway)).rejects.toThrow(`${at("b")} has changed since the checkpoint`);
    rmSync(at("b"));
    await expect(resume(midway)).rejects.toThrow(`${at("b")} is gone since the checkpoint`);
    expect([...(await resume(atEnd)).positions.keys()]).toEqual(["a"]);
  });
});

describe("a watched directory", () => {
  const table = filesOf("csv", { "source.monitor-interval": "5 ms" });

  test("gives new files once, also after a restart, and stops when it is told to", async () => {
    const { planning, at, put } = folder();
    dataFile(at(".unfinished"), "99");
    const stream = await planStream(table, planning);
    const stop = new AbortController();
    const reader = stream.reader({ signal: stop.signal });
    await reader.read(() => reader.events.length === 1);
    for (const [index, name] of ["z", "a"].entries()) {
      put(name, lines(index, index + 1));
      await reader.read(() => reader.events.filter(({ kind }) => kind === "finished").length > index);
    }
    const waiting = reader.read();
    stop.abort();
    await expect(waiting).rejects.toThrow(/abort/);
    expect(reader.rows).toEqual(ids(0, 2));

    for (let id = 2; id < 9; id++) put(`new-${id}`, lines(id, id + 1));
    const later = [];
    for (const subtask of [0, 1, 2]) {
      const one = stream.reader({ subtask, parallelism: 3 }, reader.positions);
      const finished = () => one.events.filter(({ kind }) => kind === "finished").length;
      later.push(...(await one.read(() => one.events.length > 0 && finished() === one.positions.size)).rows);
      await one.close();
    }
    expect(later.sort()).toEqual(ids(2, 9));
  });

  test("is refused in batch mode", async () => {
    expect([await needsStream(table), await needsStream(filesOf("csv"))]).toEqual([true, false]);
    await expect(openSource(table, planningContext())).rejects.toThrow(
      "it waits for new files. SET 'execution.runtime-mode' = 'streaming', or remove 'source.monitor-interval'.",
    );
  });
});

describe("debezium-json files", () => {
  test("are one changelog, which one reader takes in order", async () => {
    const { planning, put } = folder();
    put("1", '{"before":null,"after":{"id":1},"op":"c"}\n\n{"op":"u","after":{"id":2},"before":{"id":1}}');
    put("2", '{\n "op": "d",\n "before": {"id": 2}\n}');
    const stream = await planStream(filesOf("debezium-json"), planning);
    expect((await stream.reader({ parallelism: 2 }).read()).rows).toEqual([
      [1, 0],
      [1, 1],
      [2, 2],
      [2, 3],
    ]);
    await expect(openSource(filesOf("debezium-json"), planning)).rejects.toThrow("debezium-json, holds updates");
  });

  test("name the line of a bad change", async () => {
    const { planning, put } = folder();
    put("1", '{"after":{"id":1},"op":"c"}\n{"after":{"id":2},"op":"u"}');
    const stream = await planStream(filesOf("debezium-json"), planning);
    await expect(stream.run()).rejects.toThrow(/line 2, column 1: .*no row in "before".*REPLICA IDENTITY/);
  });

  test("can be written by a batch", async () => {
    const { planning } = folder();
    await insert(filesOf("debezium-json"), planning, [[[7]]]);
    expect((await (await planStream(filesOf("debezium-json"), planning)).run()).rows).toEqual([[7, 0]]);
  });
});
