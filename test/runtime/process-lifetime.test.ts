import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { Launched, numbersBelow, ROOT } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

/** Starts a program that has a connection `db`, which it never closes. */
function launch(folder: string, body: string) {
  const program = `
    import { connect } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist", "index.js")))};
    const db = await connect({ options: { "io.tmp.dirs": ${JSON.stringify(folder)} } });
    ${body}`;
  return new Launched(process.execPath, ["--input-type=module", "-e", program]);
}

const LARGE_RESULT = `SELECT REPEAT('x', 100) || CAST(n AS STRING) FROM (${numbersBelow(5)})`;

/** Stops at the first row of a result that is on disk, until standard input ends. */
const holdResult = (then: string) => `
  for await (const _ of db.stream(${JSON.stringify(LARGE_RESULT)})) {
    console.log("holding");
    for await (const _ of process.stdin);
    ${then}
  }`;

const SELECT_ONE = `for await (const { row } of db.stream("SELECT 1 AS one")) console.log(row.one);`;

async function holding(folder: string, then = "") {
  const program = launch(folder, holdResult(then));
  await program.until(() => program.stdout.includes("holding"));
  return program;
}

test("threads start whatever flags the process has, and do not keep it alive", async () => {
  expect(await launch(temporaryDirectory(), SELECT_ONE).finish()).toEqual({ code: 0, stdout: "1\n", stderr: "" });
});

test("results are deleted when the process exits in the middle of one", async () => {
  const folder = temporaryDirectory();
  const program = await holding(folder, "process.exit(3);");
  expect(readdirSync(folder)).toHaveLength(1);
  expect((await program.finish()).code).toBe(3);
  expect(readdirSync(folder)).toEqual([]);
});

test("the next process deletes a killed one's results, and nothing else", async () => {
  const folder = temporaryDirectory();
  mkdirSync(join(folder, "weir-elsewhere-99999999-abc"));
  await holding(folder);
  const kept = readdirSync(folder);
  const killed = await holding(folder);
  killed.child.kill("SIGKILL");
  await killed.exited;
  expect(readdirSync(folder)).toHaveLength(3);
  await launch(folder, SELECT_ONE).finish();
  expect(readdirSync(folder)).toEqual(kept);
});
