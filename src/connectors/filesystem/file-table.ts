import { basename } from "node:path";
import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { columnOf } from "../../data/builders.js";
import { readValue } from "../../data/read.js";
import { BIGINT, quoteName, type SqlType, STRING, storageOf, timestampLtz, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { converter } from "../columns/convert.js";
import type { ConnectorColumn, ConnectorTable } from "../connector.js";
import type { DataFile, FileFormat, FileSchema } from "../formats/format.js";
import { loadFormat } from "../formats/formats.js";
import { FORMAT, NULL_PARTITION, requiredOption } from "./file-options.js";
import type { ListedFile } from "./list-files.js";
import { partitionReader } from "./partitions.js";

/** Where the values of a column come from: a field in the files, or something that holds for a whole file. */
export type Origin =
  | { readonly kind: "field"; readonly index: number }
  | { readonly kind: "file"; readonly valueOf: (file: ListedFile) => Value };

/** A table sorted into what its format handles and what the connector adds. */
export interface FileTable {
  readonly format: FileFormat;
  readonly schema: FileSchema;
  /** One for each of the table's columns. */
  readonly origins: readonly Origin[];
}

const METADATA = new Map<string, { type: SqlType; of: (file: DataFile) => Value }>([
  ["file.path", { type: STRING, of: (file) => file.path }],
  ["file.name", { type: STRING, of: (file) => basename(file.path) }],
  ["file.size", { type: BIGINT, of: (file) => file.size }],
  ["file.modification-time", { type: timestampLtz(3), of: (file) => Math.floor(file.modifiedMs) }],
]);

export async function fileTableOf(table: ConnectorTable): Promise<FileTable> {
  const format = await loadFormat(requiredOption(table, FORMAT));
  const fields: ConnectorColumn[] = [];
  const origins = table.columns.map((column): Origin => {
    if (column.metadataKey !== undefined) return { kind: "file", valueOf: metadataReader(column, column.metadataKey) };
    if (!table.partitionKeys.includes(column.name)) return { kind: "field", index: fields.push(column) - 1 };
    if (["list", "struct"].includes(storageOf(column.type))) {
      throw new SqlError(`Partition key ${quoteName(column.name)} cannot be of type ${typeName(column.type)}.`);
    }
    return { kind: "file", valueOf: partitionReader(column, NULL_PARTITION.read(table.options)) };
  });
  const schema = { fields, options: table.options, inferred: table.inferred === true };
  format.check(schema);
  return { format, schema, origins };
}

function metadataReader({ name, type }: ConnectorColumn, key: string): (file: DataFile) => Value {
  const metadata = METADATA.get(key);
  if (metadata === undefined) {
    const keys = [...METADATA.keys()];
    throw new SqlError(`Files have no metadata '${key}'.${didYouMean(key, keys) || ` They have: ${keys.join(", ")}.`}`);
  }
  const convert = converter(metadata.type, type);
  if (convert !== undefined)
    return (file) => readValue(convert(columnOf(metadata.type, [metadata.of(file)]), 1), type, 0);
  throw new SqlError(`Column ${quoteName(name)} cannot be ${typeName(type)}: '${key}' is ${typeName(metadata.type)}.`);
}
