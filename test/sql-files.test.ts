import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { checkStep } from "./support/check-step.js";
import { openSession, temporaryDirectory } from "./support/sessions.js";
import { parseSqlFile } from "./support/sql-file.js";

const CONFIGURATIONS = { defaults: {}, parallel: { "parallelism.default": "3" } };
const SPILLING = { spilling: { "taskmanager.memory.managed.size": "1 b" } };

const files = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" }).filter((file) =>
  file.endsWith(".test.sql"),
);

for (const file of files.sort()) {
  const path = join(import.meta.dirname, file);
  const text = readFileSync(path, "utf8");
  const configurations = Object.entries(CONFIGURATIONS).slice(0, /^-- defaults only/m.test(text) ? 1 : undefined);
  if (/^-- also spilling/m.test(text)) configurations.push(...Object.entries(SPILLING));

  for (const [name, settings] of configurations) {
    test(`${file} (${name})`, async () => {
      const directory = temporaryDirectory();
      const fixtures = join(dirname(path), "fixtures");
      if (existsSync(fixtures)) cpSync(fixtures, join(directory, "fixtures"), { recursive: true });
      const session = openSession({ directory, settings });
      const problems = [];
      for (const step of parseSqlFile(text)) {
        for (const problem of await checkStep(session, step))
          problems.push(`test/${file}:${step.line}\n${step.sql}\n${problem}`);
      }
      if (problems.length > 0) expect.fail(problems.join("\n\n"));
    });
  }
}
