import { SqlError } from "../../common/errors.js";
import { SCAN_GROUP, SCAN_PARALLELISM } from "../../connectors/table-options.js";
import type { OptionKind, Settings } from "../../options/option.js";
import type { FileTable, Hint, Property } from "../ast.js";
import type { Placement } from "../placement.js";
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

/** What the hints after a SELECT ask for. Of two with one name, the later wins. */
export function hintedPlacement(hints: readonly Hint[], environment: Environment): Placement {
  warnOfHints(hints, environment, "PARALLELISM", "SLOT_SHARING_GROUP");
  const argumentOf = <T>(name: string, kind: OptionKind<T>, example: string): T | undefined => {
    const hint = hints.findLast((each) => each.name === name);
    const value = hint?.args.length === 1 ? kind.parse(hint.args[0]) : undefined;
    if (hint === undefined || value !== undefined) return value;
    throw new SqlError(`The hint ${name} takes ${kind.expected}, as in ${name}(${example}).`, hint.position);
  };
  return {
    parallelism: argumentOf("PARALLELISM", SCAN_PARALLELISM.kind, "4"),
    slotSharingGroup: argumentOf("SLOT_SHARING_GROUP", SCAN_GROUP.kind, "'heavy'"),
  };
}

export function warnOfHints(hints: readonly Hint[], { binding }: Environment, ...honoured: readonly string[]): void {
  for (const { name } of hints) {
    if (!honoured.includes(name))
      binding.options.context.warn(`The hint ${name} is not supported here and has no effect.`);
  }
}

/** Equal for uses of a file that read it in the same way. */
export function fileKey({ path, hints }: FileTable): string {
  return JSON.stringify([path, hintedOptions(hints)]);
}
