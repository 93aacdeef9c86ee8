import { SqlError } from "../common/errors.js";
import { percentEncoded } from "../common/percent-encoded.js";
import type { Settings } from "./option.js";

/** Gives an environment variable's value, or the end of a sentence that says why not. */
export type Variables = (name: string) => string | { readonly refusal: string };

export const ownVariables: Variables = (name) =>
  Object.hasOwn(process.env, name) ? process.env[name]! : { refusal: "is not set" };

const REFERENCE = /\$(\$?)\{env:(?:([A-Za-z_]\w*)\})?/g;

/** The reference for each value that this process has put into an option. */
const references = new Map<string, string>();

/** Replaces each `${env:NAME}` in the options' values. `$${env:` stands for the text `${env:`. */
export function resolveVariables(options: Settings, variables: Variables): Settings {
  const resolve = (key: string, text: string): string =>
    text.replace(REFERENCE, (reference, escape: string, name: string | undefined) => {
      if (escape !== "") return reference.slice(1);
      if (name === undefined) {
        throw new SqlError(
          `Option '${key}' has a malformed reference. Write \${env:NAME}, or $\${env: for that text itself.`,
        );
      }
      const value = variables(name);
      if (typeof value !== "string") {
        throw new SqlError(`Option '${key}' needs the environment variable ${name}, which ${value.refusal}.`);
      }
      for (const form of formsOf(value)) if (form.trim() !== "") references.set(form, reference);
      return value;
    });
  return Object.fromEntries(Object.entries(options).map(([key, text]) => [key, resolve(key, text)]));
}

/** A value is also recognised as a path shows it: tidied, or escaped as the folder of a job of that name. */
function formsOf(value: string): string[] {
  const tidied = value.replace(/^(file:(\/\/)?|(\.\.?\/)+)/, "").replace(/\/$/, "");
  const escaped = value.replace(/[^\w.,-]/gu, percentEncoded);
  return [value, tidied, escaped];
}

export function hasReference(text: string): boolean {
  return text.includes("${env:");
}

/** The options that resolve to these. */
export function escapeVariables(options: Settings): Settings {
  return Object.fromEntries(Object.entries(options).map(([key, text]) => [key, text.replaceAll("${env:", "$$$&")]));
}

/** Puts the references back into a message, which a connector or the system may have written with their values. */
export function conceal(message: string): string {
  const values = [...references.keys()].filter((value) => message.includes(value));
  if (values.length === 0) return message;
  const patterns = values.sort((a, b) => b.length - a.length).map(patternOf);
  const pattern = new RegExp([...patterns, String.raw`\$\{env:\w+\}`].join("|"), "g");
  return message.replace(pattern, (found) => references.get(found) ?? found);
}

/** A short value such as `4` or `json` also occurs by chance, and so counts only in quotes or as a word. */
function patternOf(value: string): string {
  const literal = value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (value.length < 4) return `(?<=^|')${literal}(?='|$)`;
  return value.length < 8 ? `(?<![A-Za-z\\d])${literal}(?![A-Za-z\\d])` : literal;
}

export function concealIn(error: unknown): unknown {
  if (!(error instanceof Error) || conceal(error.message) === error.message) return error;
  return Object.assign(error, { message: conceal(error.message), stack: conceal(error.stack ?? ""), cause: undefined });
}
