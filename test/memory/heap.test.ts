import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { CLI, Launched, ROOT } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const SMALL_HEAP = "--max-old-space-size=40";

const numbers = (count) => `
  CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
    'fields.n.start' = '1', 'fields.n.end' = '${count}');
  CREATE VIEW texts AS SELECT n, LPAD(CAST(n AS STRING), 500, '.') AS s FROM numbers;`;

const WIDE_ROWS = "SELECT REPEAT('a', 100000 + n) FROM numbers WHERE n <= 600";

const FUNCTIONS = `
  const kept = [];
  const keep = (n) => kept.push(new Array(100).fill(n));
  export const leak = { parameters: ["INT"], returns: "INT", evaluate: keep };
  export const hog = { parameters: ["INT"], returns: "INT", evaluate(n) { for (;;) keep(n); } };
  export const growing = { parameters: [], returns: "INT", evaluate() { for (const all = []; ; ) all.push(0.5); } };
  export const huge = { parameters: [], returns: "INT", evaluate: () => "x".repeat(2 ** 28).split("").length };`;

/** Runs each step in one process with a heap of 40 MB, where `texts` has 50 MB. Gives their results or errors. */
async function inSmallHeap(steps: string[]) {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "functions.mjs"), FUNCTIONS);
  writeFileSync(join(cwd, "greedy.mjs"), "for (const all = []; ; ) all.push(0.5);");
  writeFileSync(
    join(cwd, "program.mjs"),
    `import { connect } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist", "index.js")).href)};
     const db = await connect({ slots: 1, onNotice() {} });
     await db.execute(${JSON.stringify(numbers(100_000))});
     const value = async (sql) => String(Object.values((await db.rows(sql))[0])[0]);
     for (const step of [${steps.map((step) => `async () => ${step}`).join(", ")}]) {
       console.log(JSON.stringify(await step().catch((error) => error.name + ": " + error.message)));
     }
     await db.close();`,
  );
  const { code, stdout, stderr } = await new Launched(process.execPath, [SMALL_HEAP, "program.mjs"], { cwd }).finish();
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const value = (sql) => `value(${JSON.stringify(sql)})`;

test("accumulators that outgrow the heap spill, and one group that does fails its job", async () => {
  const outcomes = await inSmallHeap([
    value("SELECT SUM(CARDINALITY(a)) FROM (SELECT ARRAY_AGG(s) AS a FROM texts GROUP BY MOD(n, 1000))"),
    value("SELECT COUNT(m) FROM (SELECT MAX(s) AS m FROM texts GROUP BY n)"),
    value("SELECT CHAR_LENGTH(LISTAGG(s)) FROM texts"),
    value("SELECT COUNT(c) FROM (SELECT COUNT(DISTINCT s) OVER () AS c FROM texts)"),
    value("SELECT 1"),
  ]);
  expect(outcomes).toEqual([
    "100000",
    "100000",
    expect.stringMatching(/^JobError: Task .* heap .* LISTAGG keeps the values of a group .*--max-old-space-size/),
    expect.stringMatching(/^JobError: Task .* heap .* COUNT keeps the values of a frame/),
    "1",
  ]);
});

test("a function that fills its slot's heap fails its job, and the next job has a new heap", async () => {
  const outcomes = await inSmallHeap([
    value("CREATE FUNCTION leak AS 'functions.mjs' LANGUAGE JAVASCRIPT; SELECT MAX(leak(n)) FROM numbers"),
    value("SELECT leak(1)"),
    value("CREATE FUNCTION hog AS 'functions.mjs' LANGUAGE JAVASCRIPT; SELECT hog(1)"),
    value("SELECT leak(1)"),
  ]);
  const failure = expect.stringMatching(/^JobError: Task .* The JavaScript heap .* a JavaScript function.* size\.$/);
  expect(outcomes).toEqual([failure, "1", failure, "1"]);
});

test("so does one that V8 would end a process for, in a batch, in a stream, or as its module loads", async () => {
  const create = (name, file = "functions.mjs") => `CREATE FUNCTION ${name} AS '${file}' LANGUAGE JAVASCRIPT;`;
  const outcomes = await inSmallHeap([
    value(`${create("growing")} SELECT growing()`),
    value(`${create("huge")} SELECT huge()`),
    value("SET 'execution.runtime-mode' = 'streaming'; SELECT growing()"),
    value(create("greedy", "greedy.mjs")),
    value(`${create("leak")} SELECT leak(1)`),
  ]);
  const failure = expect.stringMatching(/^JobError: Task .* The JavaScript heap is full\. .* size\.$/);
  const refusal = expect.stringMatching(/^SqlError: Function 'greedy' cannot be loaded .* (heap|memory)/);
  expect(outcomes).toEqual([failure, failure, failure, refusal, "1"]);
});

test("a result that does not fit the caller's heap as objects is refused, and can be had in other ways", async () => {
  const streaming = "SET 'execution.runtime-mode' = 'streaming';";
  const outcomes = await inSmallHeap([
    `db.rows("SELECT * FROM texts")`,
    `(await db.query("CREATE TABLE kept AS SELECT * FROM texts; SELECT * FROM kept")).numRows`,
    `db.query("${streaming} SELECT n, MAX(s) FROM texts GROUP BY n")`,
  ]);
  expect(outcomes).toEqual([
    expect.stringMatching(/^JobError: The JavaScript heap .* `stream` gives them one by one/),
    100_000,
    expect.stringMatching(/^JobError: The JavaScript heap .* The final table of a stream/),
  ]);
});

test("wide rows can be streamed, and one value that is too large is refused", async () => {
  const streamed = (sql) => `(async (n) => { for await (const _ of db.stream("${sql}")) n++; return n; })(0)`;
  const outcomes = await inSmallHeap([
    streamed(WIDE_ROWS),
    `db.rows("${WIDE_ROWS}")`,
    streamed("SELECT ARRAY_AGG(n) FROM numbers WHERE n < 4 GROUP BY REPEAT('a', 60000000 + n)"),
    value("SELECT CHAR_LENGTH(REVERSE(REPEAT('a', 3000000 + n))) FROM numbers WHERE n = 1"),
  ]);
  const refusal = expect.stringMatching(/^JobError: Task .* too little room left .* the next step may need \d/);
  expect(outcomes).toEqual([600, expect.stringMatching(/^JobError: .* `stream` gives them/), refusal, refusal]);
});

test("a record with more values than the heap can hold is refused, and does not keep a table from being planned", async () => {
  const path = join(temporaryDirectory(), "large.json");
  writeFileSync(path, `{"n":1,"a":[${"[],".repeat(4_000_000)}[]]}\n`);
  const outcomes = await inSmallHeap([value(`SELECT n FROM '${path}'`), value(`SELECT CARDINALITY(a) FROM '${path}'`)]);
  expect(outcomes).toEqual(["1", expect.stringMatching(/^JobError: Task .* too little room left/)]);
});

test("a script, an inferred type or a printed value that is too large for the heap is refused", async () => {
  const path = join(temporaryDirectory(), "keys.json");
  const keys = (inner) => `{${Array.from({ length: 70 }, (_, key) => `"k${key}":${inner}`)}}`;
  writeFileSync(path, `${keys(keys(keys("1")))}\n`);
  const text = (character, length) => `(SELECT REPEAT(${character}, ${length} + n) AS s FROM numbers WHERE n = 1)`;
  const steps = [
    `value("SELECT COUNT(*) FROM (VALUES " + "(1, 'a'),".repeat(100000) + "(1, 'a'))")`,
    `value("SELECT 1;".repeat(200000))`,
    `value("SELECT '" + "''".repeat(1200000) + "'")`,
    value(`SELECT COUNT(*) FROM '${path}'`),
    value(`SELECT CHAR_LENGTH(CAST(ARRAY[${Array(60).fill("s")}] AS STRING)) FROM ${text("'€'", 500_000)}`),
    value(
      `SET 'execution.runtime-mode' = 'streaming'; SELECT s, COUNT(*) FROM ${text("CHR(1)", 2_500_000)} GROUP BY s`,
    ),
  ];
  expect(await inSmallHeap(steps)).toEqual(
    steps.map(() => expect.stringMatching(/^JobError: .* too little room left/)),
  );
});

test("small statements run in a heap that the program has nearly filled", async () => {
  const fill = `const { getHeapStatistics } = await import("node:v8"), held = (globalThis.held = []);
    while (held.length < 8 || getHeapStatistics().used_heap_size < 34e6) held.push(new Array(2e5).fill(0.5));`;
  const query = `for (let n = 0; n < 200; n++) await value("SELECT REPEAT('x', 1000)"); return "done";`;
  expect(await inSmallHeap([`(async () => { await value("SELECT 1"); ${fill} ${query} })()`])).toEqual(["done"]);
});

test.each([
  ["copied", 2_400_000],
  ["cut into pieces", 280_000],
])(
  "no built-in function fills the heap with the longest text that may be %s",
  { timeout: 300_000 },
  async (_, length) => {
    const program = join(import.meta.dirname, "fixtures", "call-every-function.mjs");
    const { code, stdout, stderr } = await new Launched(process.execPath, [
      SMALL_HEAP,
      program,
      String(length),
    ]).finish();
    expect(code, stderr).toBe(0);
    const { calls, overflowing } = JSON.parse(stdout);
    expect(overflowing).toEqual([]);
    expect(calls).toBeGreaterThan(200);
  },
);

test.each([
  ["a table of wide rows", "table", WIDE_ROWS],
  ["JSON of wide rows", "jsonl", WIDE_ROWS],
  ["a result", "csv", "SELECT * FROM texts"],
  [
    "the print sink",
    "csv",
    "CREATE TABLE p (n INT, s STRING) WITH ('connector' = 'print'); INSERT INTO p SELECT * FROM texts",
  ],
])("the command line writes %s that is larger than its heap", async (_, format, sql) => {
  const args = [SMALL_HEAP, CLI, "run", "--format", format, "-e", numbers(100_000) + sql];
  const { code, stdout, stderr } = await new Launched(process.execPath, args).finish();
  expect(code, stderr).toBe(0);
  expect(stdout.length).toBeGreaterThan(100_000 * 500);
});
