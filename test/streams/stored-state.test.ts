/** The fixture was written by a release. If this fails, migrate the state; never make the fixture again. */
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

/** The final table of each print sink, as a count for every row. */
function fold(printed: string) {
  const counts = new Map<string, number>();
  for (const [, sink, sign, row] of printed.matchAll(/^(\w+)(?::\d+)?> ([+-])[IUD](.*)$/gm)) {
    counts.set(`${sink} ${row}`, (counts.get(`${sink} ${row}`) ?? 0) + (sign === "+" ? 1 : -1));
  }
  return Object.fromEntries([...counts].filter(([, count]) => count !== 0));
}

test("a savepoint of version 1 resumes each kind of operator, at another parallelism", async () => {
  const cwd = temporaryDirectory();
  cpSync(join(import.meta.dirname, "fixtures", "every-operator-v1"), cwd, { recursive: true });
  const restore = ["-D", "execution.state-recovery.path=savepoint", "-D", "parallelism.default=3"];
  const [whole, rest] = await Promise.all([
    weir(["run", "job.sql"], { cwd }),
    weir(["run", "job.sql", ...restore], { cwd }),
  ]);
  expect([whole.code, rest.code], whole.stderr + rest.stderr).toEqual([0, 0]);

  const expected = fold(whole.stdout);
  expect(new Set(Object.keys(expected).map((row) => row.split(" ")[0])).size).toBe(17);
  expect(fold(rest.stdout)).not.toEqual(expected);
  expect(fold(readFileSync(join(cwd, "before.txt"), "utf8") + rest.stdout)).toEqual(expected);
});
