import { expect, onTestFinished, test, vi } from "vitest";
import * as sql from "../../src/data/types.js";
import { fieldsOf, insert, planningContext, tableOf } from "./support.js";

async function printed(
  table: ReturnType<typeof tableOf>,
  subtasks: Parameters<typeof insert>[2],
  stream: NodeJS.WriteStream,
) {
  let text = "";
  const write = vi.spyOn(stream, "write").mockImplementation((lines, written?: unknown) => {
    text += lines;
    (written as () => void)();
    return true;
  });
  onTestFinished(() => write.mockRestore());
  await insert(table, planningContext(), subtasks);
  return text;
}

test("values are spelled as Flink's print connector spells them", async () => {
  const fields = fieldsOf({
    flag: sql.BOOLEAN,
    note: sql.STRING,
    price: sql.decimal(5, 2),
    at: sql.timestamp(6),
    instant: sql.timestampLtz(3),
    raw: sql.BYTES,
    named: sql.mapOf(sql.STRING, sql.arrayOf(sql.DOUBLE)),
    point: sql.rowOf(fieldsOf({ x: sql.time(0) })),
  });
  const row = [true, null, 150, 120_000, 0, Uint8Array.of(1, 255), [["a", [1, null]]], [3_600_000]];
  expect(await printed(tableOf(fields, { connector: "print" }), [[row]], process.stdout)).toBe(
    "+I[true, null, 1.50, 1970-01-01T00:00:00.120, 1970-01-01T00:00:00Z, [1, -1], {a=[1.0, null]}, +I[01:00]]\n",
  );
});

test("lines carry the identifier and the subtask", async () => {
  const table = tableOf(fieldsOf({ id: sql.INT }), {
    connector: "print",
    "print-identifier": "out",
    "standard-error": "true",
  });
  expect(await printed(table, [[[1]], [[2]]], process.stderr)).toBe("out:1> +I[1]\nout:2> +I[2]\n");
});
