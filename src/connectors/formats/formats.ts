import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { FileFormat } from "./format.js";

const FORMATS = new Map<string, () => Promise<{ format: FileFormat }>>([
  ["arrow", () => import("./arrow/arrow-format.js")],
  ["csv", () => import("./csv/csv-format.js")],
  ["debezium-json", () => import("./debezium/debezium-format.js")],
  ["json", () => import("./json/json-format.js")],
  ["parquet", () => import("./parquet/parquet-format.js")],
]);

export const FILE_FORMAT_NAMES: readonly string[] = [...FORMATS.keys()];

export async function loadFormat(name: string): Promise<FileFormat> {
  const load = FORMATS.get(name);
  if (load !== undefined) return (await load()).format;
  const hint = didYouMean(name, FILE_FORMAT_NAMES) || ` There are: ${FILE_FORMAT_NAMES.join(", ")}.`;
  throw new SqlError(`Unknown format '${name}'.${hint}`);
}
