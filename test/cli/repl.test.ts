import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dropFile, watched } from "../streams/support.js";
import { CLI, ENDLESS_QUERY, Launched, startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const IN_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
const hasTerminal = spawnSync("python3", ["-c", "import pty"]).status === 0;
if (!hasTerminal) console.warn("SKIPPING the shell's terminal tests: they need python3 with its pty module.");

const [CTRL_C, CTRL_D, UP] = ["\x03", "\x04", "\x1b[A"];

async function openShell(history = "") {
  const env = { TERM: "xterm", WEIR_HISTORY: history };
  const shell = new Launched("python3", ["-c", IN_TERMINAL, process.execPath, CLI], { env });
  /** Types keys, and waits for what should then appear. */
  async function type(keys, expected, start = shell.stdout.length) {
    shell.child.stdin.write(keys);
    await shell.until(() => expected.test(shell.stdout.slice(start)));
    return shell.stdout.slice(start);
  }
  await type("", /weir> /);
  const leave = (keys) => (shell.child.stdin.write(keys), shell.exited);
  return { type, leave };
}

// eslint-disable-next-line no-control-regex
const CONTROLS = /(\r?\n|\r\x1b\[K|\x1b\[[\d?]*[A-Za-z])/;

/** What is left of the output once the lines that were drawn over are gone. */
function screenOf(output) {
  const lines = [""];
  for (const piece of output.split(CONTROLS)) {
    if (piece.endsWith("\n")) lines.push("");
    else if (piece === UP) lines.pop();
    else if (piece === "\r\x1b[K") lines[lines.length - 1] = "";
    else if (!piece.startsWith("\x1b")) lines[lines.length - 1] += piece;
  }
  return lines.join("\n");
}

describe.skipIf(!hasTerminal && !process.env.CI)("in a terminal", () => {
  test("a statement may span lines, and gives a table and its time", async () => {
    const { type, leave } = await openShell();
    await type("SELECT 'a;\r", /-> /);
    await type("b' AS s, -- not yet;\r", /-> /);
    await type("6 * 7 AS n;\r", /\| a;\\nb \| 42 \|[^]*1 row in [\d.]+ m?s[^]*weir> /);
    await type("SELECT nope;\r", /Error: [^]*\^[^]*weir> /);
    await type("help\r", /Ctrl-C cancels[^]*weir> /);
    expect(await leave(CTRL_D)).toBe(0);
  });

  test("Ctrl-C cancels the query and what was typed ahead, and keeps the tables", async () => {
    const { type, leave } = await openShell();
    await type("CREATE TABLE t AS SELECT 20 + 1 AS n;\r", /OK in/);
    await type(`${ENDLESS_QUERY};\rDROP TABLE t;\r`, /regions/);
    await type(CTRL_C, /Cancelled\.[^]*weir> /);
    await type("SELECT n * 2 FROM t;\r", / 42 \|[^]*weir> /);
    expect(await leave("quit;\r")).toBe(0);
  });

  test("a stream shows a live table until Ctrl-C, which keeps the prompt", async () => {
    const { type, leave } = await openShell();
    const input = temporaryDirectory();
    dropFile(input, "1.json", [{ word: "tea" }, { word: "tea" }]);
    await type(`CREATE TABLE words (word STRING) ${watched(input)};\r`, /OK in/);
    await type("SELECT word, COUNT(*) AS n FROM words GROUP BY word;\r", /\| tea +\| 2 \|[^]*2 in, \d+ out/);
    dropFile(input, "2.json", [{ word: "tea" }, { word: "cocoa" }]);
    await type("", /\| cocoa \| 1 \|/);
    await type(CTRL_C, /Cancelled\.[^]*weir> /);
    expect(
      screenOf(await type("", /^/, 0))
        .match(/^\|.*/gm)
        .sort(),
    ).toEqual(["| cocoa | 1 |", "| tea   | 3 |", "| word  | n |"]);
    await type("SELECT UPPER(word) FROM words;\r", /\| COCOA +\|/);
    await type(CTRL_C, /Cancelled\.[^]*weir> /);
    await type("SELECT 6 * 7;\r", / 42 \|[^]*weir> /);
    expect(await leave(CTRL_D)).toBe(0);
  });

  test("Ctrl-C stops a streaming INSERT at a checkpoint, from which it then resumes", async () => {
    const { type, leave } = await openShell();
    await type("SET 'execution.checkpointing.dir' = 'checkpoints';\r", /OK in/);
    await type(`CREATE TABLE words (word STRING) ${watched(temporaryDirectory())};\r`, /OK in/);
    await type("CREATE TABLE nowhere (word STRING) WITH ('connector' = 'blackhole');\r", /OK in/);
    for (const expected of [/1 checkpoint/, /Resuming 'nowhere'/]) {
      await type("INSERT INTO nowhere SELECT * FROM words;\r", expected);
      await type(CTRL_C, /Stopped at checkpoint[^]*weir> /);
    }
    expect(await leave(CTRL_D)).toBe(0);
  });

  test("Ctrl-C at the prompt clears the input", async () => {
    const { type, leave } = await openShell();
    await type("SELECT 'abandoned\r", /-> /);
    await type(`half a line${CTRL_C}`, /\^C[^]*weir> /);
    await type("SELECT 6 * 7;\r", / 42 \|[^]*weir> /);
    expect(await leave("exit\r")).toBe(0);
  });

  test("the history holds whole statements across runs, but no secret", async () => {
    const path = join(temporaryDirectory(), "history");
    const first = await openShell(path);
    await first.type("SELECT 6 -- six\r  * 7;\r", /1 row in[^]*weir> /);
    await first.type(`${UP}\r`, / 42 \|[^]*weir> /);
    await first.type("CREATE TABLE t (a INT) WITH ('password' = 'hunter2');\r", /(OK in|Error)[^]*weir> /);
    await first.leave(CTRL_D);
    expect(readFileSync(path, "utf8")).toBe("SELECT 6 * 7;\n");
    expect(statSync(path).mode & 0o077).toBe(0);
    await (await openShell(path)).type(`${UP}\r`, / 42 \|/);
  });
});

describe("from a pipe", () => {
  test("there is no prompt, and the last semicolon is optional", async () => {
    const input = "SELECT 1 AS a; SELECT\n2 AS b;\n-- comment\n\nSELECT 3 AS c";
    expect(await weir(["--format", "csv"], { input })).toEqual({ code: 0, stdout: "a\n1\nb\n2\nc\n3\n", stderr: "" });
  });

  test("a failed statement does not stop the next, but sets the exit code", async () => {
    const result = await weir(["--format", "csv"], { input: "SELECT nope;\nSELECT 1 AS a;\n" });
    expect(result).toEqual({ code: 1, stdout: "a\n1\n", stderr: expect.stringContaining("nope") });
  });

  test("each statement runs as it arrives", async () => {
    const shell = startWeir(["--format", "jsonl"]);
    shell.child.stdin.write("SELECT 1 AS a;\n");
    await shell.until(() => shell.stdout === '{"a":1}\n');
    shell.child.stdin.write("quit\n");
    expect(await shell.exited).toBe(0);
  });
});
