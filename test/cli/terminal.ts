import { spawnSync } from "node:child_process";
import xterm from "@xterm/headless";
import { vi } from "vitest";
import { CLI, Launched } from "../support/processes.js";

const IN_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

export const hasTerminal = spawnSync("python3", ["-c", "import pty"]).status === 0;
if (!hasTerminal) console.warn("SKIPPING the shell's terminal tests: they need python3 with its pty module.");

/** Runs the shell in a pseudo-terminal, whose output goes to a terminal emulator. */
export async function openShell({ args = [], env = {}, cwd = undefined, cols = 80, rows = 24 } = {}) {
  const sized = ["sh", "-c", `stty cols ${cols} rows ${rows}; exec "$@"`, "sh", process.execPath, CLI, ...args];
  const shell = new Launched("python3", ["-c", IN_TERMINAL, ...sized], {
    cwd,
    env: { TERM: "xterm", NO_COLOR: "", ...env },
  });
  const terminal = new xterm.Terminal({ cols, rows, allowProposedApi: true });
  shell.child.stdout.on("data", (text) => terminal.write(text));
  const buffer = () => terminal.buffer.active;
  const cursorRow = () => buffer().baseY + buffer().cursorY;

  /** What the user sees, scrollback included. Lines that the terminal wrapped are joined. */
  function screen(firstRow = 0): string {
    const lines = Array.from({ length: buffer().length - firstRow }, (_, at) => buffer().getLine(firstRow + at));
    const text = lines.map((line, at) => (at === 0 || line.isWrapped ? "" : "\n") + line.translateToString(true));
    return text.join("").replace(/ +$/gm, "").trimEnd();
  }

  /** Types keys, and waits until the screen matches from the cursor's row on. */
  function type(keys: string, expected: RegExp, firstRow = cursorRow()): Promise<string> {
    shell.child.stdin.write(keys);
    const check = () => {
      if (!expected.test(screen(firstRow))) throw new Error(`Waiting for ${expected} on this screen:\n${screen()}`);
      return screen(firstRow);
    };
    return vi.waitFor(check, { timeout: 60_000, interval: 10 });
  }

  await type("", /weir>$/);
  return {
    type,
    screen,
    /** Runs a statement or command, and gives all that it printed. */
    run: async (text: string) => (await type(`${text}\r`, /\nweir>$/)).split("\n").slice(1, -1).join("\n"),
    leave: (keys = "\x04") => (shell.child.stdin.write(keys), shell.exited),
    output: () => shell.stdout,
    cursorColumn: () => buffer().cursorX,
    colorAt: (column: number) => buffer().getLine(cursorRow()).getCell(column).getFgColor(),
  };
}
