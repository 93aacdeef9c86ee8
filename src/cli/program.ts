import { Command, Option } from "commander";
import { didYouMean } from "../common/nearest.js";
import { startSpareThread } from "../runtime/cluster/slot-threads.js";
import { VERSION } from "../common/version.js";
import {
  addSetting,
  type Flags,
  FORMAT_NAMES,
  parseCount,
  parseQueryNumbers,
  parseScale,
  UsageError,
} from "./flags.js";
import type { JobManagerFlags } from "./jobmanager.js";
import { addKubernetesCommand } from "./kubernetes-command.js";
import { printError } from "./terminal.js";
import type { GenerateFlags, TpchFlags } from "./tpch.js";

// Each command loads its own code, so that none pays for the others at start-up.
export const program = new Command("weir")
  .description("Runs Apache Flink SQL. Without a command, starts the interactive shell.")
  .usage("[options] [command]")
  .version(VERSION)
  .option("-D, --define <key=value>", "set an option, as SET does; may be repeated", addSetting)
  .option("--target <url>", "run on a cluster: http://… is a Weir job manager, flink+http://… a Flink SQL Gateway")
  .option("--detached", "with --target: go on once a streaming INSERT has started, and print its job's id")
  .option("--slots <count>", "use at most this many slots (threads)", parseCount)
  .addOption(new Option("--format <format>", "how results are printed").choices(FORMAT_NAMES).default("table"))
  .option("--escape-formulas", "in CSV, put an apostrophe before text that a spreadsheet would run")
  .option("--catalog <directory>", "keep tables, views and functions in this folder between runs")
  .option("--report <file>", "write JSON about the last job to this file")
  .option("--fresh", "start over, instead of resuming from checkpoints")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text) => printError(text.replace(/^error: /, "").trimEnd()) })
  .exitOverride()
  .helpCommand(true)
  .argument("[command...]")
  .action(async ([unknown]: (string | undefined)[], flags: Flags) => {
    if (unknown !== undefined) throw unknownCommand(unknown);
    await (await import("./shell/repl.js")).runRepl(flags, VERSION);
  });

program
  .command("run")
  .description("run a script")
  .argument("[file]", 'the script, or "-" for standard input')
  .option("-e, --execute <sql>", "run these statements instead of a file")
  .option("--ui", "serve the dashboard, and keep it up after the script until Ctrl-C")
  .action(async (file: string | undefined, { execute, ui }: { execute?: string; ui?: boolean }) => {
    const flags = { ...program.opts<Flags>(), ui };
    if (flags.target === undefined) startSpareThread();
    await (await import("./run.js")).runScript(file, execute, flags);
  });

program
  .command("topics")
  .description("list Kafka's topics, or print a CREATE TABLE for one")
  .argument("[topic]", "the topic whose messages to sample")
  .requiredOption("--brokers <host:port>", "some of the cluster's brokers, separated by commas")
  .action(async (topic: string | undefined, { brokers }: { brokers: string }) => {
    await (await import("./topics.js")).showTopics(brokers, topic, program.opts<Flags>());
  });

const tpch = program
  .command("tpch")
  .description("run TPC-H queries on generated data, which is cached")
  .argument("[queries...]", 'numbers from 1 to 22, or "all" (default: 3)', parseQueryNumbers)
  .option("--sf <factor>", "the scale factor; 1 is about a gigabyte of text", parseScale, 1)
  .action(async (queries: number[]) => {
    await (await import("./tpch.js")).runQueries(queries, tpch.optsWithGlobals<TpchFlags>());
  });

tpch
  .command("generate")
  .description("write the eight TPC-H tables")
  .addOption(new Option("--to <format>", "the files' format").choices(["parquet", "tbl"]).default("parquet"))
  .requiredOption("--out <directory>", "where to write them")
  .action(async (_: unknown, command: Command) => {
    await (await import("./tpch.js")).generate(command.optsWithGlobals<GenerateFlags>());
  });

program
  .command("jobmanager")
  .description("start a cluster's job manager")
  .option("--port <port>", "where it listens; 0 takes a free port (default: 8081)")
  .option("--job <file>", "run only this script, and exit with its outcome")
  .action(async (_: unknown, command: Command) => {
    await (await import("./jobmanager.js")).runJobManager(command.optsWithGlobals<JobManagerFlags>());
  });

program
  .command("taskmanager")
  .description("offer this machine's slots to a cluster")
  .requiredOption("--jobmanager <url>", "the job manager's address")
  .action(async ({ jobmanager }: { jobmanager: string }) => {
    await (await import("./taskmanager.js")).runTaskManager(jobmanager, program.opts<Flags>());
  });

addKubernetesCommand(program);

program
  .command("list")
  .description("list a cluster's jobs")
  .option("-a, --all", "include those that have ended")
  .action(async ({ all = false }: { all?: boolean }) => {
    await (await import("./jobs.js")).listJobs(all, program.opts<Flags>());
  });

const JOB = "its id, the start of that, or its name";
const DIRECTORY = "where the savepoint goes (default: the job's 'execution.checkpointing.savepoint-dir')";

program
  .command("cancel")
  .description("end a job at once")
  .argument("<job>", JOB)
  .action(async (job: string) => {
    await (await import("./jobs.js")).cancelJob(job, program.opts<Flags>());
  });

program
  .command("savepoint")
  .description("take a savepoint of a stream, which runs on, and print its path")
  .argument("<job>", JOB)
  .argument("[directory]", DIRECTORY)
  .action(async (job: string, directory: string | undefined) => {
    await (await import("./jobs.js")).takeSavepoint(job, directory, program.opts<Flags>());
  });

program
  .command("stop")
  .description("stop a stream in good order, and print the path of its savepoint or last checkpoint")
  .argument("<job>", JOB)
  .argument("[directory]", DIRECTORY)
  .option("--drain", "end its input for good first, so that every window fires")
  .action(async (job: string, directory: string | undefined, { drain = false }: { drain?: boolean }) => {
    await (await import("./jobs.js")).stopJob(job, directory, drain, program.opts<Flags>());
  });

function unknownCommand(word: string): UsageError {
  const commands = program.commands.map((command) => command.name());
  const hint = word.endsWith(".sql") ? ` To run a script: weir run ${word}` : didYouMean(word, commands);
  return new UsageError(`Unknown command '${word}'.${hint || " See weir --help."}`);
}
