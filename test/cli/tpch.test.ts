import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

test("weir tpch generates its data once, even if two runs start together", async () => {
  const cwd = temporaryDirectory();
  const run = (...args) => weir(["tpch", ...args, "--sf", "0.01", "--format", "csv"], { cwd });
  for (const { code, stdout, stderr } of await Promise.all([run(), run("3")])) {
    expect(code, stderr).toBe(0);
    expect(stdout.split("\n")).toHaveLength(12);
    expect(stdout).toMatch(/^l_orderkey,revenue,o_orderdate,o_shippriority\n47714,267010.5894,1995-03-11,0\n/);
    expect(stderr).toMatch(/region[^]*\] (\d+)\/\1 regions[^]*10 rows in/i);
  }
  const cached = join(cwd, "cache", "tpch-v1", "sf0.01");
  expect(readdirSync(cached)).toHaveLength(8);

  const again = await run("6", "14");
  expect(again.stderr).not.toContain("Generating");
  expect(again.stdout).toMatch(/^revenue\n1193053.2253\npromo_revenue\n15.486546\n$/);

  rmSync(join(cached, "lineitem.parquet"));
  expect((await run("6")).stdout).toBe("revenue\n1193053.2253\n");
});

test("weir tpch generate writes the tables", async () => {
  const cwd = temporaryDirectory();
  expect(await weir("tpch generate --sf 0.001 --to tbl --out a/b".split(" "), { cwd })).toMatchObject({
    code: 0,
    stdout: "",
  });
  expect(readdirSync(join(cwd, "a/b"))).toHaveLength(8);
  expect(readFileSync(join(cwd, "a/b/supplier.tbl"), "utf8").match(/\n/g)).toHaveLength(10);
});

test("interrupted generation leaves no partial file", async () => {
  const cwd = temporaryDirectory();
  const generating = startWeir("tpch generate --sf 100 --out data".split(" "), { cwd });
  await generating.until(() => existsSync(join(cwd, "data", "nation.parquet")));
  generating.child.kill("SIGINT");
  expect(await generating.exited).toBe(130);
  expect(readdirSync(join(cwd, "data")).filter((name) => !name.endsWith(".parquet"))).toEqual([]);
});
