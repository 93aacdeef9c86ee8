import { WeirError } from "../common/errors.js";
import type { Settings } from "../options/option.js";

export const FORMAT_NAMES = ["table", "csv", "jsonl", "json"] as const;

export type FormatName = (typeof FORMAT_NAMES)[number];

/** The flags that every command takes. */
export interface Flags {
  readonly define?: Settings;
  readonly slots?: number;
  readonly format: FormatName;
  readonly report?: string;
}

export const EXIT = { success: 0, failure: 1, usage: 2 } as const;

/** The command line is wrong, as opposed to a statement. */
export class UsageError extends WeirError {
  override name = "UsageError";
}
