import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { AUTOSCALER_OPTIONS } from "../src/options/autoscaler-options.js";
import { CLUSTER_OPTIONS } from "../src/options/cluster-options.js";
import { DEPLOYMENT_OPTIONS } from "../src/options/deployment-options.js";
import { SCALING_OPTIONS } from "../src/options/scaling-options.js";
import { SERVER_OPTIONS } from "../src/options/server-options.js";
import { STORAGE_OPTIONS } from "../src/options/storage-options.js";
import { PLANNER_OPTIONS } from "../src/options/planner-options.js";
import { RUNTIME_OPTIONS } from "../src/options/runtime-options.js";
import { CLIENT_OPTIONS, SESSION_OPTIONS } from "../src/options/session-options.js";
import { ROOT, runProgram } from "./support/processes.js";
import { openSession, runSql, temporaryDirectory } from "./support/sessions.js";

const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md") && existsSync(join(ROOT, page)),
);

function writeHereDocument(command: string, directory: string): void {
  const [, name, text] = /^cat > (\S+) <<'EOF'\r?\n([^]*?)^EOF/m.exec(command);
  writeFileSync(join(directory, name), text);
}

describe("the examples run", () => {
  for (const page of pages) {
    const blocks = [
      ...readFileSync(join(ROOT, page), "utf8").matchAll(/^ *```(sql|js|sh(?=\r?\ncat > ))\r?\n([^]*?)^ *```/gm),
    ];
    if (blocks.length === 0) continue;

    test(page, async () => {
      const directory = temporaryDirectory();
      const session = openSession({ directory });
      for (const [, language, source] of blocks) {
        // A block that starts with a file's name is that file.
        const file = /^\/\/ (\w+\.mjs)\n/.exec(source)?.[1];
        if (language === "sql") await runSql(session, source);
        else if (language === "sh") writeHereDocument(source, directory);
        else if (file !== undefined) writeFileSync(join(directory, file), source);
        else expect(await runProgram(source, directory), source).toMatchObject({ code: 0 });
      }
    });
  }
});

const INTRODUCTION = `# Options

<!-- Generated from the definitions in src/options by: npx vitest run test/docs.test.ts --update -->

Set an option with \`SET 'key' = 'value'\`, with \`-D key=value\` on the command line, or in the \`options\` of
\`connect\`. An unknown key or a bad value is an error. \`RESET 'key'\` returns an option to what the connection started
with, \`RESET\` does so for all, and a bare \`SET\` lists those that are set. The options of tables are in [Files](files.md)
and [Kafka](kafka.md).

Durations are written like \`500 ms\`, \`10 s\` or \`5 min\`, and sizes like \`64 kb\`, \`16 mb\` or \`2 gb\`.`;

function section([title, options]) {
  const rows = options.map(({ key, kind, defaultText, description }) => {
    const values = kind.expected.replace(/^(a duration|a size) such as '.*'/, "$1");
    return `| \`${key}\` | ${defaultText === undefined ? "" : `\`${defaultText}\``} | ${values} | ${description} |`;
  });
  return [`## ${title}`, "", "| Key | Default | Values | Meaning |", "|---|---|---|---|", ...rows].join("\n");
}

test("docs/options.md lists every option as it is defined", async () => {
  const sections = {
    Session: CLIENT_OPTIONS,
    Planning: PLANNER_OPTIONS,
    "Running and recovery": RUNTIME_OPTIONS,
    S3: STORAGE_OPTIONS,
    Scaling: SCALING_OPTIONS,
    "Autoscaling and adaptive batches": AUTOSCALER_OPTIONS,
    "Cluster processes": CLUSTER_OPTIONS,
    "The job manager's service": SERVER_OPTIONS,
    Deployment: DEPLOYMENT_OPTIONS,
  };
  const keys = Object.values(sections).flatMap((options) => options.map(({ key }) => key));
  expect(keys).toEqual([...new Set(SESSION_OPTIONS.map(({ key }) => key))]);
  const page = [INTRODUCTION, ...Object.entries(sections).map(section)].join("\n\n");
  const formatted = await format(page, { parser: "markdown", printWidth: 120 });
  await expect(formatted).toMatchFileSnapshot(join(ROOT, "docs", "options.md"));
});
