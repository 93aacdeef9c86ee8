import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Launched, ROOT, runProgram } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { create } from "./support.js";

const node = (args: string[], cwd: string) => new Launched(process.execPath, args, { cwd }).finish();

test("a CommonJS program works with its own build of Arrow, and ends by itself", async () => {
  const cwd = temporaryDirectory();
  await runProgram("", cwd);
  symlinkSync(join(ROOT, "node_modules", "apache-arrow"), join(cwd, "node_modules", "apache-arrow"), "junction");
  writeFileSync(
    join(cwd, "program.cjs"),
    `const { connect, SqlError, WeirError } = require("weir-sql");
     const { Table, tableFromArrays } = require("apache-arrow");
     connect().then(async (db) => {
       await db.registerTable("t", tableFromArrays({ s: ["A b"] }));
       await db.execute(${JSON.stringify(create("slug"))});
       console.log(await db.rows("SELECT slug(s) AS s FROM t"), (await db.query("SELECT 1")) instanceof Table);
       await db.query("SELECT nothing").catch((error) => console.log(error instanceof SqlError, error instanceof WeirError));
       await db.close();
     });`,
  );
  expect(await node(["program.cjs"], cwd)).toEqual({
    code: 0,
    stdout: "[ { s: 'a-b' } ] true\ntrue true\n",
    stderr: "",
  });
});

const CONSUMER = `
import { type AggregateFunction, connect, DataError, type Row, type ScalarFunction } from "weir-sql";
// @ts-expect-error Internals stay inside.
import { messageOf } from "weir-sql";
import type { Table } from "apache-arrow";

export const size = { parameters: ["STRING"], returns: "INT", evaluate: (s: string) => s.length } satisfies ScalarFunction;
export const total: AggregateFunction<bigint, [bigint]> = {
  parameters: ["BIGINT"], returns: "BIGINT", create: () => 0n, add: (sum, n) => sum + n, result: (sum) => sum,
};
export async function main(): Promise<Row[]> {
  const db = await connect({ rescalingPolicy: { decide: ({ vertices }) => void vertices[0].id } });
  const table: Table = await db.query("SELECT ?", [1n]);
  await db.registerTable("t", table);
  // @ts-expect-error This would pass if the types had not been found.
  table.noSuchProperty;
  new DataError("").position?.line.toFixed();
  return db.rows("SELECT 1");
}`;

test("the types hold under node16 and bundler resolution", { timeout: 300_000 }, async () => {
  const cwd = temporaryDirectory();
  const installed = join(cwd, "node_modules", "weir-sql");
  mkdirSync(installed, { recursive: true });
  copyFileSync(join(ROOT, "package.json"), join(installed, "package.json"));
  for (const name of ["apache-arrow", "@types"]) {
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name), "junction");
  }
  expect(await node(["scripts/build-types.js", join(installed, "dist")], ROOT)).toMatchObject({ code: 0 });
  for (const name of ["app.mts", "app.cts"]) writeFileSync(join(cwd, name), CONSUMER);
  const tsc = [
    join(ROOT, "node_modules/typescript/bin/tsc"),
    ..."--noEmit --strict --target es2022 --types node".split(" "),
  ];
  // Without skipLibCheck, a type that the API names but does not export is an error.
  for (const flags of ["--module node16 app.cts", "--module esnext --moduleResolution bundler --skipLibCheck"]) {
    expect(await node([...tsc, ...flags.split(" "), "app.mts"], cwd)).toEqual({ code: 0, stdout: "", stderr: "" });
  }
});
