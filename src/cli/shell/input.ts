import { isComplete } from "../../sql/parser/script.js";

export const PROMPT = "weir> ";
export const CONTINUATION = "   -> ";

/** Where the shell's statements and commands come from. */
export interface Input {
  /** Gives a command or whole statements, and `null` at the end. */
  read(): Promise<string | null>;
  close(): void;
}

/** A line for the shell itself, which needs no semicolon. */
export function isCommand(text: string): boolean {
  return /^\s*(\.[a-z].*|(quit|exit|help)\s*;?\s*)$/i.test(text);
}

/** Whether to run the text, of which `line` was typed last, rather than ask for more. */
export function isReady(text: string, line: string): boolean {
  // Looking only at lines that can end something keeps a long paste from being scanned once per line.
  const mayEnd = text === line || line.includes(";") || line.includes("*/");
  return mayEnd && (isCommand(text) || isComplete(text));
}
