import type { ResultSet } from "../../client/outcome.js";
import type { FormatName } from "../flags.js";
import { formatCsv } from "./csv.js";
import { formatJson, formatJsonLines } from "./json.js";
import { formatTable } from "./table.js";

/** Gives the text piece by piece, so that a result never has to fit in memory. */
type Format = (result: ResultSet, toTerminal: boolean) => AsyncIterable<string>;

export const FORMATS: Readonly<Record<FormatName, Format>> = {
  table: (result) => formatTable(result),
  csv: formatCsv,
  jsonl: formatJsonLines,
  json: formatJson,
};
