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

export async function loadFormat(name: string): Promise<FileFormat> {
  const load = FORMATS.get(name);
  if (load !== undefined) return (await load()).format;
  const names = [...FORMATS.keys()];
  throw new SqlError(`Unknown format '${name}'.${didYouMean(name, names) || ` There are: ${names.join(", ")}.`}`);
}
