import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { loadConnector, openSink } from "../../src/connectors/registry.js";
import { batchOf } from "../../src/data/builders.js";
import { INT, STRING } from "../../src/data/types.js";
import { call } from "../../src/expr/build.js";
import { literal } from "../../src/expr/literal.js";
import { dataFile, fieldsOf, filesIn, insert, planningContext, planScan, slotContext, tableOf } from "./support.js";

const fields = fieldsOf({ id: INT, kind: STRING });
const fileTable = (path: string, keys: string[] = [], format = "csv") =>
  tableOf(fields, { connector: "filesystem", path, format }, keys);
const manyRows = (length: number) => Array.from({ length }, (_, id) => [id, `kind ${id % 9}`]);

describe("reading", () => {
  test("small files are grouped and large ones cut, in the order of their names", async () => {
    const context = planningContext();
    const rows = manyRows(60_100);
    const lines = rows.map((row) => `${row.join()}\n`);
    for (let id = 0; id < 100; id++) dataFile(join(context.directory, `t/part-${id}`), lines[id]);
    dataFile(join(context.directory, "t/part-100"), lines.slice(100).join(""));
    const scan = await planScan(fileTable("t"), context, undefined, 6);
    expect(scan.splits.length).toBe(6);
    expect((await scan.rows()).join()).toBe(rows.join());
  });

  test("statistics come from both ends of a file", async () => {
    const context = planningContext();
    dataFile(join(context.directory, "t"), manyRows(60_000).join("\n"));
    const { rows, columns } = (await planScan(fileTable("t"), context)).statistics;
    expect(rows / 60_000).toBeCloseTo(1, 0);
    expect(columns[0].distinct! / 60_000).toBeCloseTo(1, 0);
    expect(columns[1].distinct).toBe(9);
  });

  test("pruned partitions are not read", async () => {
    const context = planningContext();
    dataFile(join(context.directory, "t/kind=a/part"), "1\n");
    dataFile(join(context.directory, "t/kind=b/part"), "not a number\n");
    const scan = await planScan(fileTable("t", ["kind"]), context, ([, kind]) => [
      call("<", [kind, literal(STRING, "b")]),
    ]);
    expect(await scan.rows()).toEqual([[1, "a"]]);
  });

  test("file URLs work, and a link to a parent is not followed", async () => {
    const context = planningContext();
    const { path } = dataFile(join(context.directory, "a b#1/part"), "1,a\n");
    symlinkSync(dirname(path), join(dirname(path), "loop"));
    expect(await (await planScan(fileTable(pathToFileURL(dirname(path)).href), context)).rows()).toEqual([[1, "a"]]);
  });

  test.runIf(existsSync("/proc/self/fd")).each(["csv", "json", "parquet", "arrow"])(
    "stopping early closes a %s file",
    async (format) => {
      const context = planningContext();
      const isOpen = (fd: string) =>
        existsSync(`/proc/self/fd/${fd}`) && readlinkSync(`/proc/self/fd/${fd}`).startsWith(context.directory);
      const openFiles = () => readdirSync("/proc/self/fd").filter(isOpen).length;
      await insert(fileTable("t", [], format), context, [manyRows(130_000)]);
      for await (const batch of (await planScan(fileTable("t", [], format), context)).read()) {
        expect([batch.length < 130_000, openFiles()]).toEqual([true, 1]);
        break;
      }
      expect(openFiles()).toBe(0);
    },
  );
});

describe("writing", () => {
  async function attempt(table: ReturnType<typeof fileTable>, context: ReturnType<typeof planningContext>) {
    const sink = await openSink(table, context, {});
    await sink.begin!();
    const connector = await loadConnector("filesystem");
    const write = async (number: number, id: number) => {
      const writer = await connector.write!(sink.spec, slotContext({ attempt: number }));
      await writer.write(batchOf([INT, STRING], [[id, "new"]]));
      return writer.prepare();
    };
    return { sink, write };
  }

  test("a writer that wakes after its job has ended leaves nothing", async () => {
    const context = planningContext();
    const { sink, write } = await attempt(fileTable("t"), context);
    const asleep = await (await loadConnector("filesystem")).write!(sink.spec, slotContext({ attempt: 0 }));
    await sink.commit([await write(1, 1)]);
    await sink.cleanUp();
    await asleep.write(batchOf([INT, STRING], [[2, "late"]]));
    await expect(asleep.prepare()).rejects.toThrow("ENOENT");
    await expect(write(2, 3)).rejects.toThrow("there is no");
    expect(readdirSync(join(context.directory, "t"))).toEqual([expect.stringMatching(/^part-/)]);
  });

  test("files sort by statement and then by subtask", async () => {
    const context = planningContext();
    const rows = manyRows(13);
    await insert(
      fileTable("t"),
      context,
      rows.slice(0, 12).map((row) => [row]),
    );
    await insert(fileTable("t"), context, [[], rows.slice(12)]);
    const folder = join(context.directory, "t");
    expect(filesIn(folder).map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(
      rows.map((row) => `${row.join()}\n`),
    );
  });

  test("only the attempt that counts is published, and only at the commit", async () => {
    const [context, table] = [planningContext(), fileTable("t")];
    await insert(table, context, [[[0, "old"]]]);
    const { sink, write } = await attempt(table, context);
    await write(0, 1);
    const prepared = await write(1, 2);
    expect(await (await planScan(table, context)).rows()).toEqual([[0, "old"]]);
    await sink.commit([prepared]);
    await sink.cleanUp();
    expect(await (await planScan(table, context)).rows()).toEqual([[2, "new"]]);
    expect(filesIn(context.directory).length).toBe(1);
  });

  test("a job that fails leaves nothing", async () => {
    const context = planningContext();
    const { sink, write } = await attempt(fileTable("new/t"), context);
    await write(0, 1);
    await sink.cleanUp();
    expect(readdirSync(context.directory)).toEqual([]);
  });

  test("a commit that fails puts the earlier output back", async () => {
    const [context, table] = [planningContext(), fileTable("t")];
    await insert(table, context, [[[0, "old"]]]);
    const { sink, write } = await attempt(table, context);
    const prepared = [await write(0, 1), await write(1, 2)];
    rmSync(
      join(
        context.directory,
        filesIn(context.directory).find((name) => name.includes("attempt-1"))!,
      ),
    );
    await expect(async () => sink.commit(prepared)).rejects.toThrow("the table is unchanged");
    await sink.cleanUp();
    expect(await (await planScan(table, context)).rows()).toEqual([[0, "old"]]);
  });

  test("partition values stay inside the table and come back as they were", async () => {
    const [context, table] = [planningContext(), fileTable("t", ["kind"])];
    const kinds = ["../x", "..", "a=b%41\\", "é\n\u0000", "__DEFAULT_PARTITION__", null];
    await insert(table, context, [kinds.map((kind, id) => [id, kind])]);
    expect(filesIn(context.directory).map(dirname)).toEqual([
      "t/kind=%5F_DEFAULT_PARTITION__",
      "t/kind=..%2Fx",
      "t/kind=..",
      "t/kind=__DEFAULT_PARTITION__",
      "t/kind=a%3Db%2541%5C",
      "t/kind=é%0A%00",
    ]);
    expect((await (await planScan(table, context)).rows()).sort().map(([, kind]) => kind)).toEqual(kinds);
  });
});
