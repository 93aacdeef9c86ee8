import { homedir } from "node:os";
import { parseScaleFactor } from "../../../tpch/scale.js";
import type { Script } from "../../client/script.js";
import { didYouMean } from "../../common/nearest.js";
import { asUsage, FORMAT_NAMES, UsageError } from "../flags.js";
import { readScript } from "../run.js";
import type { Runner } from "../runner.js";
import { printNote } from "../terminal.js";

/** What a command may use and change. */
export interface Shell {
  readonly runner: Runner;
  readonly signal: AbortSignal;
  isTimed: boolean;
  hasQuit: boolean;
  run(script: Script): Promise<void>;
}

interface Command {
  readonly name: string;
  readonly argument: string;
  readonly description: string;
  run(argument: string, shell: Shell): Promise<void> | void;
}

const COMMANDS: readonly Command[] = [
  { name: ".help", argument: "", description: "show this", run: () => printNote(help()) },
  {
    name: ".read",
    argument: "FILE",
    description: "run a script",
    async run(file, shell) {
      if (file === "" || file === "-") throw new UsageError("Name a script, as in .read job.sql");
      await shell.run(await readScript(file.replace(/^~(?=\/)/, homedir)));
    },
  },
  {
    name: ".tables",
    argument: "",
    description: "list the tables and views",
    run: (_, shell) => shell.run({ text: "SHOW TABLES" }),
  },
  { name: ".tpch", argument: "[SCALE]", description: "register the TPC-H tables (0.1)", run: registerTpch },
  {
    name: ".mode",
    argument: FORMAT_NAMES.join("|"),
    description: "choose how results are printed",
    run(word, { runner: { display } }) {
      if (word === "") printNote(`The mode is ${display.format}.`);
      else display.format = oneOf(word, FORMAT_NAMES);
    },
  },
  {
    name: ".maxrows",
    argument: "N|off",
    description: "show at most N rows of a query (40)",
    run: (word, { runner }) => void (runner.display.maxRows = limitOf(word)),
  },
  {
    name: ".maxwidth",
    argument: "N|off|auto",
    description: "fit tables into N columns (auto)",
    run: (word, { runner }) => void (runner.display.maxWidth = word === "auto" ? undefined : limitOf(word)),
  },
  {
    name: ".timer",
    argument: "on|off",
    description: "say how long each statement took",
    run: (word, shell) => void (shell.isTimed = oneOf(word, ["on", "off"]) === "on"),
  },
  { name: ".quit", argument: "", description: "leave, as Ctrl-D does", run: (_, shell) => void (shell.hasQuit = true) },
];

export const COMMAND_NAMES = COMMANDS.map(({ name }) => name);

export async function runCommand(line: string, shell: Shell): Promise<void> {
  const [, word, rest] = /^\s*\.?([^\s;]+)\s*(.*?)[\s;]*$/.exec(line)!;
  const name = `.${word.toLowerCase()}`.replace(/^\.exit$/, ".quit");
  const command = COMMANDS.find((each) => each.name === name);
  if (command === undefined) {
    throw new UsageError(`Unknown command '${name}'.${didYouMean(name, COMMAND_NAMES) || " See .help."}`);
  }
  if (command.argument === "" && rest !== "") throw new UsageError(`${name} takes no argument.`);
  await command.run(rest.replace(/^(['"])(.*)\1$/, "$2"), shell);
}

async function registerTpch(scale: string, { runner, signal }: Shell): Promise<void> {
  const scaleFactor = asUsage("", () => parseScaleFactor(scale || "0.1"));
  await (await import("../tpch.js")).registerTables(scaleFactor, runner, signal);
}

function oneOf<Word extends string>(given: string, words: readonly Word[]): Word {
  const word = words.find((each) => each === given.toLowerCase());
  if (word === undefined) throw new UsageError(`Expected one of ${words.join(", ")}.`);
  return word;
}

function limitOf(word: string): number {
  if (word === "off") return Infinity;
  if (/^[1-9]\d{0,8}$/.test(word)) return Number(word);
  throw new UsageError("Expected a whole number of at least 1, or off.");
}

function help(): string {
  const commands = COMMANDS.map(
    ({ name, argument, description }) => `  ${`${name} ${argument}`.padEnd(39)}${description}`,
  );
  return `End each statement with a semicolon. It may span lines.

  SELECT * FROM 'sales.csv' LIMIT 5;     query a CSV, JSON or Parquet file
  CREATE TABLE t AS SELECT ...;          keep a result in memory
  SHOW TABLES;  DESCRIBE t;              see what there is
  EXPLAIN SELECT ...;                    show a query's plan and regions
  SET 'table.dml-sync' = 'false';        run INSERTs in the background
  SHOW JOBS;  STOP JOB 'id';             see and stop them

${commands.join("\n")}

Tab completes. Up and Ctrl-R recall. Ctrl-C cancels a query or clears the input.`;
}
