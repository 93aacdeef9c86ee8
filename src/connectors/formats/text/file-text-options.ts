import { sizeBytes } from "../../../options/kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "../../../options/option.js";

const charset: OptionKind<string> = {
  expected: "an encoding such as UTF-8, windows-1252 or Shift_JIS",
  parse(value) {
    try {
      return new TextDecoder(value).encoding;
    } catch {
      return undefined;
    }
  },
};

export function charsetOption(format: string): Option<string | undefined> {
  return unsetOption(`${format}.charset`, charset, "The encoding of files that have no byte order mark.");
}

export function sampleOption(format: string): Option<number> {
  return option(
    `${format}.sample-size`,
    sizeBytes,
    "1 mb",
    "How much text the types of FROM 'file' are inferred from.",
  );
}

/** An option as it is written right after `FROM 'file'`. */
export function hint({ key }: Option<unknown>, value: string): string {
  return `/*+ OPTIONS('${key}' = '${value.replaceAll("'", "''")}') */`;
}
