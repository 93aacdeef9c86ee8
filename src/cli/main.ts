#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, UsageError } from "./flags.js";
import { Interrupted } from "./interrupts.js";
import { program } from "./program.js";
import { ClosedPipe, printError } from "./terminal.js";

function reportExit(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.usage;
  if (error instanceof ClosedPipe) return EXIT.success;
  if (!(error instanceof Interrupted && error.wasOrderly)) printError(error);
  if (error instanceof Interrupted) return error.exitCode;
  return error instanceof UsageError ? EXIT.usage : EXIT.failure;
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportExit(error);
}
