/** The fixture was written by a release, after the numbers up to 6. If this fails, migrate the state. */
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

function resume(edit = (job: string) => job) {
  const cwd = temporaryDirectory();
  cpSync(join(import.meta.dirname, "fixtures", "aggregate-v1"), cwd, { recursive: true });
  writeFileSync(join(cwd, "job.sql"), edit(readFileSync(join(cwd, "job.sql"), "utf8")));
  const options = ["execution.state-recovery.path=savepoint", "parallelism.default=2"];
  return weir(["run", "job.sql", ...options.flatMap((option) => ["-D", option])], { cwd });
}

test("a savepoint of version 1 gives an aggregate its state, at another parallelism", async () => {
  const { code, stdout, stderr } = await resume();
  expect(code, stderr).toBe(0);
  for (const change of ["-U[1, 9]", "-U[0, 12]", "+U[1, 2500]", "+U[0, 2550]"]) expect(stdout).toContain(change);
});

test("a function of another name is not given that state", async () => {
  const renamed = await resume((job) =>
    job.replace("total AS 'total.mjs'", "t2 AS 'total.mjs#total'").replace("total(n)", "t2(n)"),
  );
  expect(renamed).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/total[^]*t2|t2[^]*total/) });
});
