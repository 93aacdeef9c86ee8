/**
 * What programs are written against. A release may add to these lists, and `--update` records that. A line that goes or
 * changes breaks somebody's program.
 */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Fastify from "fastify";
import { format } from "prettier";
import { expect, test } from "vitest";
import { program } from "../../src/cli/program.js";
import { FILE_FORMAT_NAMES } from "../../src/connectors/formats/formats.js";
import { MESSAGE_FORMAT_NAMES } from "../../src/connectors/formats/message-format.js";
import { CONNECTOR_NAMES, loadConnector } from "../../src/connectors/registry.js";
import { TABLE_OPTIONS } from "../../src/connectors/table-options.js";
import { INT, STRING, timestamp } from "../../src/data/types.js";
import { functionNames } from "../../src/functions/registry.js";
import { SESSION_OPTIONS } from "../../src/options/session-options.js";
import { addRoutes } from "../../src/server/routes/routes.js";
import { addSessionRoutes } from "../../src/server/routes/sessions.js";
import { ROOT } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const expectPinned = (name, lines) =>
  expect(`${[...new Set(lines)].sort().join("\n")}\n`).toMatchFileSnapshot(`surface/${name}.txt`);
const describeOption = ({ key, defaultText, kind }) => `${key} = ${defaultText ?? "(unset)"}: ${kind.expected}`;

test("the library's types and values", async () => {
  const folder = temporaryDirectory();
  execFileSync(process.execPath, ["scripts/build-types.js", folder], { cwd: ROOT });
  const code = readFileSync(join(folder, "index.d.ts"), "utf8").replace(/^ *\/\*\*[^]*?\*\/\n/gm, "");
  await expect(await format(code, { parser: "typescript", printWidth: 120 })).toMatchFileSnapshot("surface/types.txt");
  await expectPinned("exports", Object.keys(await import(join(ROOT, "dist", "index.js"))));
});

test("the commands, their arguments and flags", async () => {
  const linesOf = (command, path) => [
    [path, ...command.registeredArguments.map((each) => (each.required ? `<${each.name()}>` : `[${each.name()}]`))],
    ...command.options.map(({ flags, mandatory, argChoices, defaultValue }) => [
      `${path}: ${flags}`,
      mandatory && "(required)",
      argChoices && `(one of ${argChoices.join(", ")})`,
      defaultValue !== undefined && `(default ${defaultValue})`,
    ]),
    ...command.commands.flatMap((inner) => linesOf(inner, `${path} ${inner.name()}`)),
  ];
  await expectPinned(
    "commands",
    linesOf(program, "weir").map((words) => words.filter(Boolean).join(" ")),
  );
});

test("the options of sessions and processes", () => expectPinned("options", SESSION_OPTIONS.map(describeOption)));

test("the options of tables", async () => {
  const columns = Object.entries({ number: INT, text: STRING, time: timestamp(3) }).map(([name, type]) => ({
    name,
    type,
  }));
  const variants = {
    filesystem: FILE_FORMAT_NAMES.map((format) => ({ format })),
    kafka: MESSAGE_FORMAT_NAMES.map((format) => ({ format })),
    "upsert-kafka": [{ "key.format": "json", "value.format": "json" }],
    datagen: [{}, { "fields.number.kind": "sequence" }],
  };
  const lines = TABLE_OPTIONS.map((option) => `any: ${describeOption(option)}`);
  for (const connector of CONNECTOR_NAMES) {
    lines.push(connector);
    for (const variant of variants[connector] ?? [{}]) {
      const table = { name: "t", columns, partitionKeys: [], options: { connector, ...variant } };
      const options = (await (await loadConnector(connector)).options?.(table)) ?? [];
      lines.push(...options.map((option) => `${connector}: ${describeOption(option)}`));
    }
  }
  await expectPinned("table-options", lines);
});

test("the routes", async () => {
  const app = Fastify({ exposeHeadRoutes: false });
  const routes = [];
  app.addHook("onRoute", ({ method, url }) => void routes.push(`${url} ${method}`));
  addSessionRoutes(app, {});
  addRoutes(app, { settings: {} });
  await expectPinned("routes", routes);
});

test("the SQL functions", () => expectPinned("functions", functionNames()));
