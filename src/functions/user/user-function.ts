import type { SqlType } from "../../data/types.js";

/** A module as it was when a function was created from it. */
export interface ModuleSnapshot {
  /** Absolute. */
  readonly path: string;
  readonly source: string;
}

/** What planning knows of a JavaScript function. It is plain JSON, and travels in the job graph. */
export interface UserFunction {
  readonly kind: "scalar" | "table" | "aggregate";
  readonly module: ModuleSnapshot;
  readonly exportName: string;
  readonly parameters: readonly SqlType[];
  /** For a table function, an ARRAY of its rows. */
  readonly result: SqlType;
  readonly acceptsNulls: boolean;
  readonly deterministic: boolean;
}

/** By the name that calls have in a plan. */
export type UserFunctions = Readonly<Record<string, UserFunction>>;

/** A user's function has this before its name in a plan, which no built-in one has. */
const PREFIX = "js:";

export const callNameOf = (name: string): string => PREFIX + name;

export const isUserCall = (callName: string): boolean => callName.startsWith(PREFIX);

export const functionNameOf = (callName: string): string => callName.slice(PREFIX.length);
