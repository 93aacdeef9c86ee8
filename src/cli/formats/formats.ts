import type { ResultSet } from "../../client/outcome.js";
import type { FormatName } from "../flags.js";
import { type CsvStyle, formatCsv } from "./csv.js";
import { formatJson, formatJsonLines } from "./json.js";
import { formatTable } from "./table.js";

/** Takes `readableSlices` and gives the text piece by piece, so that a result never has to fit in memory. */
type Format = (result: ResultSet, style: CsvStyle) => AsyncIterable<string>;

export const FORMATS: Readonly<Record<FormatName, Format>> = {
  table: formatTable,
  csv: formatCsv,
  jsonl: formatJsonLines,
  json: formatJson,
};
