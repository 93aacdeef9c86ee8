import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CancelledError, connect, DataError } from "../../src/index.js";
import { PATIENTLY } from "../support/cluster.js";
import { temporaryDirectory } from "../support/sessions.js";
import { create, FUNCTIONS } from "./support.js";

async function open() {
  const db = await connect({ slots: 1, onNotice() {} });
  onTestFinished(() => db.close());
  return db;
}

const giving = (value: string) => `export default { parameters: [], returns: "INT", evaluate: () => ${value} };`;

test("a function keeps its module as it was, and the next CREATE FUNCTION takes the edit", async () => {
  const [db, path] = [await open(), join(temporaryDirectory(), "f.mjs")];
  writeFileSync(path, giving("1"));
  await db.execute(create("a", path));
  expect(await db.rows("SELECT a() AS a")).toEqual([{ a: 1 }]);
  writeFileSync(path, giving("2"));
  await db.execute(create("b", path));
  expect(await db.rows("SELECT a() AS a, b() AS b")).toEqual([{ a: 1, b: 2 }]);
  await db.execute(create("a", path));
  rmSync(path);
  expect(await db.rows("SELECT a() AS a")).toEqual([{ a: 2 }]);
});

test("a module may import others, for as long as it is there", async () => {
  const [db, directory] = [await open(), temporaryDirectory()];
  const path = join(directory, "f.mjs");
  writeFileSync(join(directory, "seven.mjs"), "export const seven = 7;");
  writeFileSync(path, `import { seven } from "./seven.mjs"; ${giving("seven")}`);
  expect(await db.rows(`${create("f", path)} SELECT f() AS n`)).toEqual([{ n: 7 }]);
  rmSync(path);
  await expect(db.rows("SELECT f()")).rejects.toThrow(
    /Function 'f' cannot be loaded from .*f.mjs: the file is missing/,
  );
});

test.each([
  ["f.mjs", "export default {", "SyntaxError"],
  ["f.mjs", "throw new Error('no key')", "no key"],
  ["f.mjs", "process.exit(3)", "it exited"],
  ["f.mjs", "import 'no-such-package'", "Cannot find package 'no-such-package'"],
  ["f.js", "exports.f = {}", "it is CommonJS"],
])("CREATE FUNCTION refuses %s with %s", async (name, source, message) => {
  const [db, path] = [await open(), join(temporaryDirectory(), name)];
  writeFileSync(path, source);
  await expect(db.execute(create("f", path))).rejects.toMatchObject({
    name: "SqlError",
    message: expect.stringContaining(message),
  });
});

test("SHOW CREATE FUNCTION gives a statement that makes it again", async () => {
  const db = await open();
  const [{ result }] = await db.rows(`${create("or_none")} SHOW CREATE FUNCTION or_none`);
  expect(result).toContain(`AS '${FUNCTIONS}#orNone'`);
  expect(await db.rows(`DROP FUNCTION or_none; ${result}; SELECT or_none(NULL) AS s`)).toEqual([{ s: "none" }]);
});

test("a thrown error is a DataError at the call", async () => {
  const db = await open();
  await db.execute(create("picky"));
  const error = await db.rows("SELECT 1,\n  picky(2)").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DataError);
  expect(error.position).toEqual({ line: 2, column: 3 });
});

test.each([
  ["as it loads", (spin: string) => spin, "batch"],
  ["in a batch", (spin: string) => giving(`{ ${spin} }`), "batch"],
  ["in a stream", (spin: string) => giving(`{ ${spin} }`), "streaming"],
])("a function that never ends %s is cancelled, and the connection works on", async (_, module, mode) => {
  const [db, directory, controller] = [await open(), temporaryDirectory(), new AbortController()];
  const [path, sign] = [join(directory, "f.mjs"), join(directory, "spinning")];
  const spin = `writeFileSync(${JSON.stringify(sign)}, ""); for (;;);`;
  writeFileSync(path, `import { writeFileSync } from "node:fs"; ${module(spin)}`);
  const sql = `SET 'execution.runtime-mode' = '${mode}'; ${create("f", path)} SELECT f()`;
  const outcome = db.rows(sql, { signal: controller.signal }).catch((error) => error);
  await vi.waitFor(() => rmSync(sign), PATIENTLY);
  controller.abort();
  expect(await outcome).toBeInstanceOf(CancelledError);
  expect(await db.rows("SELECT 1 AS n")).toEqual([{ n: 1 }]);
});
