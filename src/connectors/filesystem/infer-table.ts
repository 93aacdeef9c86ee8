import { extname } from "node:path";
import { SqlError } from "../../common/errors.js";
import type { Field } from "../../data/types.js";
import type { Settings } from "../../options/option.js";
import type { ConnectorTable, PlanningContext } from "../connector.js";
import type { Warnings } from "../formats/format.js";
import { loadFormat } from "../formats/formats.js";
import { hint } from "../formats/text/file-text-options.js";
import { TypeGuess } from "../formats/text/type-guess.js";
import { FORMAT, NULL_PARTITION, resolvePath } from "./file-options.js";
import { type ListedFile, listFiles } from "./list-files.js";
import { partitionTexts } from "./partitions.js";

const EXTENSIONS = new Map<string, Settings>([
  [".parquet", { format: "parquet" }],
  [".arrow", { format: "arrow" }],
  [".arrows", { format: "arrow" }],
  [".feather", { format: "arrow" }],
  [".ipc", { format: "arrow" }],
  [".csv", { format: "csv" }],
  [".tsv", { format: "csv" }],
  [".tab", { format: "csv" }],
  [".txt", { format: "csv" }],
  [".tbl", { format: "csv", "csv.field-delimiter": "|", "csv.header": "false" }],
  [".json", { format: "json" }],
  [".jsonl", { format: "json" }],
  [".ndjson", { format: "json" }],
]);

/** `hinted` options come from an OPTIONS hint, and replace whatever would be guessed. */
export async function inferTable(
  path: string,
  context: PlanningContext,
  hinted: Settings,
  warnings: Warnings,
): Promise<ConnectorTable> {
  const root = resolvePath(path, context.directory);
  const files = listFiles(root);
  if (files.length === 0) throw new SqlError(`${root} is empty, so its columns are not known.`);
  const optionsOf = (file: ListedFile): Settings =>
    Object.hasOwn(hinted, "format") ? hinted : { ...impliedOptions(file), ...hinted };
  const implied = optionsOf(files[0]);
  const stranger = files.find((file) => optionsOf(file).format !== implied.format);
  if (stranger !== undefined) {
    throw new SqlError(`${root} holds files of several formats, such as ${files[0].path} and ${stranger.path}.`);
  }
  const { fields, options } = await (await loadFormat(implied.format)).infer(files, implied, warnings);
  const keys = partitionKeysOf(files).filter((key) => !fields.some(({ name }) => name === key.name));
  return {
    name: path,
    columns: [...fields, ...keys].map((field) => ({ ...field, nullable: true })),
    partitionKeys: keys.map(({ name }) => name),
    options: { connector: "filesystem", path: root, ...implied, ...options, ...hinted },
    inferred: true,
  };
}

function impliedOptions({ path }: ListedFile): Settings {
  const options = EXTENSIONS.get(extname(path.toLowerCase().replace(/\.gz$/, "")));
  if (options !== undefined) return options;
  const known = [...EXTENSIONS.keys()].join(", ");
  throw new SqlError(
    `Cannot tell the format of ${path}. Give it one of the extensions ${known}, or add ${hint(FORMAT, "csv")} after its name.`,
  );
}

/** The keys that the directories of every file name. */
function partitionKeysOf(files: readonly ListedFile[]): Field[] {
  const partitions = files.map((file) => partitionTexts(file, NULL_PARTITION.read({})));
  const names = [...partitions[0].keys()].filter((name) => partitions.every((texts) => texts.has(name)));
  return names.map((name) => {
    const guess = new TypeGuess();
    for (const text of new Set(partitions.map((texts) => texts.get(name))))
      if (typeof text === "string") guess.add(text);
    return { name, type: guess.type };
  });
}
