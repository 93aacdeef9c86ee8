import { SqlError } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import type { FileTable, Hint, Property } from "../ast.js";
import type { Environment } from "./environment.js";

/** Of two values for one key, the later wins. */
export function settingsOf(properties: readonly Property[]): Settings {
  return Object.fromEntries(properties.map(({ key, value }) => [key, value]));
}

/** What a table's OPTIONS hints set. */
export function hintedOptions(hints: readonly Hint[]): Settings {
  const relevant = hints.filter(({ name }) => name === "OPTIONS");
  const malformed = relevant.find(({ args }) => args.length > 0);
  if (malformed !== undefined) throw new SqlError("OPTIONS takes pairs such as 'key' = 'value'.", malformed.position);
  return settingsOf(relevant.flatMap(({ properties }) => properties));
}

export function warnOfHints(hints: readonly Hint[], { binding }: Environment, honoured?: string): void {
  for (const { name } of hints) {
    if (name !== honoured) binding.options.context.warn(`The hint ${name} is not supported here and has no effect.`);
  }
}

/** Equal for uses of a file that read it in the same way. */
export function fileKey({ path, hints }: FileTable): string {
  return JSON.stringify([path, hintedOptions(hints)]);
}
