import { InvalidArgumentError } from "commander";
import { QUERY_NUMBERS } from "../../tpch/queries.js";
import { parseScaleFactor } from "../../tpch/scale.js";
import { messageOf, WeirError } from "../common/errors.js";
import type { Settings } from "../options/option.js";

export const FORMAT_NAMES = ["table", "csv", "jsonl", "json"] as const;

export type FormatName = (typeof FORMAT_NAMES)[number];

/** The flags that every command takes. */
export interface Flags {
  readonly define?: Settings;
  readonly target?: string;
  readonly detached?: boolean;
  readonly slots?: number;
  readonly format: FormatName;
  readonly report?: string;
  readonly fresh?: boolean;
  readonly catalog?: string;
  readonly escapeFormulas?: boolean;
  readonly ui?: boolean;
}

export const EXIT = { success: 0, failure: 1, usage: 2 } as const;

/** The command line is wrong, as opposed to a statement. */
export class UsageError extends WeirError {
  override name = "UsageError";
}

export function asUsage<T>(prefix: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new UsageError(prefix + messageOf(error));
  }
}

export function addSetting(assignment: string, settings: Settings | undefined): Settings {
  const equals = assignment.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Expected key=value.");
  return { ...settings, [assignment.slice(0, equals).trim()]: assignment.slice(equals + 1) };
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Expected a whole number of at least 1.");
  return Number(text);
}

export function parseScale(text: string): number {
  try {
    return parseScaleFactor(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

/** Adds `3`, `q3`, `1,3` or `all` to the numbers so far. */
export function parseQueryNumbers(text: string, earlier: readonly number[] = []): number[] {
  const numbers = text === "all" ? QUERY_NUMBERS : text.split(",").map((word) => Number(/^q?(\d+)$/i.exec(word)?.[1]));
  if (numbers.every((number) => QUERY_NUMBERS.includes(number))) return [...earlier, ...numbers];
  throw new InvalidArgumentError('Expected numbers from 1 to 22, or "all".');
}
