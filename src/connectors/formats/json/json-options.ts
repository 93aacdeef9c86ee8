import { flag, oneOf, text } from "../../../options/kinds.js";
import { option, type Settings } from "../../../options/option.js";
import { charsetOption, sampleOption } from "../text/file-text-options.js";

export const FAIL_ON_MISSING = option("json.fail-on-missing-field", flag, "false", "Refuses a missing key.");
export const IGNORE_ERRORS = option("json.ignore-parse-errors", flag, "false", "Nulls bad fields and skips bad lines.");
export const TIMESTAMPS = option(
  "json.timestamp-format.standard",
  oneOf("SQL", "ISO-8601"),
  "SQL",
  "Whether a space or a T stands between date and time.",
);
export const NULL_KEY_MODE = option(
  "json.map-null-key.mode",
  oneOf("FAIL", "DROP", "LITERAL"),
  "FAIL",
  "What to write for a NULL key of a map.",
);
export const NULL_KEY_LITERAL = option("json.map-null-key.literal", text, "null", "The key that LITERAL writes.");
export const PLAIN_DECIMALS = option("json.encode.decimal-as-plain-number", flag, "true", "Writes 100000, not 1E+5.");
export const OMIT_NULLS = option("json.encode.ignore-null-fields", flag, "false", "Leaves NULL fields out.");
const PARSER = option("json.decode.json-parser.enabled", flag, "true", "Accepted for Flink's sake; has no effect.");

export const CHARSET = charsetOption("json");
export const SAMPLE_SIZE = sampleOption("json");

export const JSON_OPTIONS = [
  FAIL_ON_MISSING,
  IGNORE_ERRORS,
  TIMESTAMPS,
  NULL_KEY_MODE,
  NULL_KEY_LITERAL,
  PLAIN_DECIMALS,
  OMIT_NULLS,
  PARSER,
];

export function timeSeparatorOf(options: Settings): string {
  return TIMESTAMPS.read(options) === "SQL" ? " " : "T";
}
