import { resolve } from "node:path";
import { formatValue } from "../../data/text/format.js";
import { typeName } from "../../data/types.js";
import type { Literal } from "../../expr/expr.js";
import { valueOf } from "../../expr/literal.js";
import type { Settings } from "../../options/option.js";
import { hasReference, ownVariables, resolveVariables } from "../../options/variables.js";
import type { CreateTable } from "../../sql/ast.js";
import { settingsOf } from "../../sql/binder/hints.js";
import { indexOfToken, type SourceStatement, tableOptionsOf } from "./statements.js";
import { weirOnly } from "./weir-only.js";

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export interface FlinkText {
  readonly text: string;
  /** If so, the places in Flink's errors are not those of the script. */
  readonly isEdited: boolean;
}

export const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Flink's processes each have a working directory of their own. */
export function absolutePath(path: string): string {
  return /^([a-z][a-z0-9+.-]+:)?\//i.test(path) ? path : resolve(path);
}

/** The statement as written, with values for its parameters and variables, absolute paths, and Weir's defaults for tables. */
export function flinkText(script: string, source: SourceStatement, parameters: readonly Literal[]): FlinkText {
  const { tokens, parsed } = source;
  const doubleQuoted = tokens.find(({ kind, start }) => kind === "quoted" && script[start] === '"');
  if (doubleQuoted !== undefined) throw weirOnly("A name in double quotes", doubleQuoted.position, "backticks");
  const marks = (parsed?.parameters ?? []).map((position) => tokens[indexOfToken(source, position)]);
  const edits = [
    ...marks.map((mark, at) => ({ ...mark, text: literalText(parameters[at]) })),
    ...optionEdits(source),
    ...(parsed?.statement.kind === "create-table" ? defaultsEdit(source, parsed.statement) : []),
  ].sort((a, b) => a.start - b.start);
  let [text, copied] = ["", tokens[0].start];
  for (const edit of edits) {
    text += script.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  return { text: text + script.slice(copied, tokens[tokens.length - 1].end), isEdited: edits.length > 0 };
}

/** The gateway takes no parameters. Spaces keep a value from joining its neighbours into other tokens. */
function literalText(literal: Literal): string {
  const [value, { type }] = [valueOf(literal), literal];
  if (value === null) return " NULL ";
  if (value instanceof Uint8Array) return ` CAST(x'${Buffer.from(value).toString("hex")}' AS BYTES) `;
  if (type.kind === "TIMESTAMP_LTZ") return ` TO_TIMESTAMP_LTZ(${value as number}, 3) `;
  const text = formatValue(value, type, "UTC");
  // LIMIT takes only a bare number.
  return type.kind === "INT" && (value as number) >= 0 ? ` ${text} ` : ` CAST(${quoted(text)} AS ${typeName(type)}) `;
}

function optionEdits(source: SourceStatement): Edit[] {
  // Weir finds the options only of a statement that it can parse. Elsewhere, they are the strings after `'key' =`.
  const options =
    source.parsed === null
      ? source.tokens.flatMap(({ kind, text, position }, at, all) =>
          kind === "string" &&
          all[at + 1]?.key === "=" &&
          all[at + 2]?.kind === "string" &&
          hasReference(all[at + 2].text)
            ? [{ key: text, value: all[at + 2].text, position }]
            : [],
        )
      : tableOptionsOf(source);
  return options.flatMap(({ key, value, position }) => {
    const resolved = resolveVariables({ [key]: value }, ownVariables)[key];
    const sent = key === "path" ? absolutePath(resolved) : resolved;
    if (sent === value) return [];
    const rest = source.tokens.slice(indexOfToken(source, position) + 2);
    const last = rest[rest.findIndex(({ kind }) => kind !== "string") - 1] ?? rest[0];
    return [{ start: rest[0].start, end: last.end, text: quoted(sent) }];
  });
}

function defaultsEdit(source: SourceStatement, table: CreateTable): Edit[] {
  const given = resolveVariables(settingsOf(table.options), ownVariables);
  const defaults = { ...formatDefaults(given), ...kafkaDefaults(table, given) };
  const missing = Object.entries(defaults).filter(([key]) => !Object.hasOwn(given, key));
  if (missing.length === 0) return [];
  const { start } = source.tokens[indexOfToken(source, table.options[0].position)];
  return [{ start, end: start, text: missing.map(([key, value]) => `${quoted(key)} = ${quoted(value)}, `).join("") }];
}

/** Flink would write the DECIMAL 100000 as 1E+5. */
const PLAIN_DECIMALS = new Map([
  ["json", ["json.encode.decimal-as-plain-number", "true"]],
  ["csv", ["csv.write-bigdecimal-in-scientific-notation", "false"]],
]);

function formatDefaults(given: Settings): Settings {
  const defaults: Record<string, string> = {};
  for (const prefix of ["", "key.", "value."]) {
    const option = PLAIN_DECIMALS.get(given[`${prefix}format`]);
    if (option !== undefined) defaults[prefix + option[0]] = option[1];
  }
  return defaults;
}

function kafkaDefaults({ name }: CreateTable, given: Settings): Settings {
  if (given.connector !== "kafka" && given.connector !== "upsert-kafka") return {};
  const lacksGroup = given.connector === "kafka" && !Object.hasOwn(given, "properties.group.id");
  return {
    "properties.isolation.level": "read_committed",
    ...(lacksGroup && { "scan.startup.mode": "earliest-offset" }),
    ...((given["sink.delivery-guarantee"] ?? given["sink.semantic"])?.toLowerCase() === "exactly-once" && {
      // Flink's own hour is more than a broker allows.
      "properties.transaction.timeout.ms": "900000",
      "sink.transactional-id-prefix": ["weir", given.topic, name[name.length - 1].text].filter(Boolean).join("-"),
    }),
  };
}
