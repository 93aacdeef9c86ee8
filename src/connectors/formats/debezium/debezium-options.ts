import { SqlError } from "../../../common/errors.js";
import { flag } from "../../../options/kinds.js";
import { option, type Option, type Settings } from "../../../options/option.js";
import { FAIL_ON_MISSING, JSON_OPTIONS } from "../json/json-options.js";

export const PREFIX = "debezium-";

export const SCHEMA_INCLUDE = option(
  "debezium-json.schema-include",
  flag,
  "false",
  "Each change is wrapped in an object with a schema and a payload.",
);

const SHARED = JSON_OPTIONS.filter((shared) => shared !== FAIL_ON_MISSING);

export const DEBEZIUM_OPTIONS: readonly Option<unknown>[] = [
  SCHEMA_INCLUDE,
  ...SHARED.map((shared) =>
    option<NonNullable<unknown>>(PREFIX + shared.key, shared.kind, shared.defaultText!, shared.description),
  ),
];

export function refuseWrapping(options: Settings): void {
  if (SCHEMA_INCLUDE.read(options)) throw new SqlError(`Option '${SCHEMA_INCLUDE.key}' is only for reading.`);
}

/** The settings for the JSON of the rows inside. */
export function rowOptionsOf(options: Settings): Settings {
  return Object.fromEntries(
    SHARED.filter(({ key }) => Object.hasOwn(options, PREFIX + key)).map(({ key }) => [key, options[PREFIX + key]]),
  );
}
