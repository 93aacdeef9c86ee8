import { loadAllYaml, loadYaml } from "@kubernetes/client-node";
import fc from "fast-check";
import { expect, test } from "vitest";
import { toYaml } from "../../src/cli/kubernetes/yaml.js";
import { weir } from "../support/processes.js";

const print = (input: string, ...flags: string[]) => weir(["kubernetes", "-", "--name=orders", ...flags], { input });

test("any text reads back from YAML as the same text", () => {
  const traps = [
    "\n",
    "\r",
    "\t",
    " ",
    "---",
    "...",
    "#",
    ": ",
    "- ",
    "'",
    '"',
    "\\",
    "|",
    "no",
    "~",
    "1e3",
    "a",
    "\x85",
    "\u2028",
    "\ufeff",
    "\0",
    "😀",
  ];
  const text = fc.string({ unit: fc.constantFrom(...traps), maxLength: 6 });
  fc.assert(
    fc.property(
      fc.oneof(
        text,
        text.map((each) => `a${each}a\n`),
      ),
      (value) => {
        const data = { value, list: [value, { [value]: [[value], 1, {}] }] };
        expect(loadYaml(toYaml(data))).toEqual(data);
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test("the script and the options' values are in one Secret and nowhere else, and no token is printed", async () => {
  const script = "CREATE TABLE t (a INT) WITH ('properties.sasl.password' = 'hunter2');\n";
  const { code, stdout, stderr } = await print(script, "-D", "pipeline.name=hunter2");
  expect([code, stderr]).toEqual([0, expect.stringContaining("runs the script from its start")]);
  const objects = loadAllYaml(stdout);
  expect(objects.filter((object) => JSON.stringify(object).includes("hunter2"))).toMatchObject([
    { kind: "Secret", stringData: { "job.sql": script, WEIR_OPTION_1: "hunter2" } },
  ]);
  expect(Object.keys(objects.find(({ metadata }) => metadata.name === "orders-token"))).toEqual([
    "apiVersion",
    "kind",
    "metadata",
  ]);
});

test("it warns of checkpoints that other pods cannot see", async () => {
  const script = "SET 'execution.checkpointing.dir' = 'checkpoints';";
  expect((await print(script)).stderr).toContain("where every pod sees them");
  expect(await print(script, "--claim=shared")).toMatchObject({ code: 0, stderr: "" });
});

test.each([
  ["SELECT FROM", [], "line 1"],
  ["CREATE FUNCTION f AS 'f.mjs' LANGUAGE JAVASCRIPT", [], "but not the module 'f.mjs'"],
  ["SELECT 1", ["--name=Orders"], "Give --name as at most 40 lower-case letters"],
  ["SELECT 1", ["--namespace=a b"], "does not allow 'a b' for --namespace"],
  ["SELECT 1", ["-D", "rest.port=1"], "The manifests decide 'rest.port'"],
  ["SELECT 1", ["-D", "paralelism.default=1"], "Unknown option"],
  ["SELECT 1", ["--slots=4", "-D", "slotmanager.number-of-slots.max=2"], "one task manager has 4 slots"],
  [
    "SELECT 1",
    ["-D", "high-availability.kubernetes.leader-election.renew-deadline=1 min"],
    "longer than the one before",
  ],
])("it refuses %s with %j", async (script, flags, message) => {
  const { code, stdout, stderr } = await print(script, ...flags);
  expect([code > 0, stdout, stderr]).toEqual([true, "", expect.stringContaining(message)]);
});
