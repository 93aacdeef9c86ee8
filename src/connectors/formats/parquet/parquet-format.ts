import { SqlError } from "../../../common/errors.js";
import { itemTypeOf, quoteName, type SqlType, storageOf } from "../../../data/types.js";
import type { FileFormat } from "../format.js";
import { withFile } from "../input-file.js";
import { fieldsOf, MAX_NESTING } from "../stored-columns.js";
import { readFooter } from "./footer.js";
import { ParquetEncoder } from "./parquet-encoder.js";
import { COMPRESSION, VERIFY_CHECKSUMS } from "./parquet-options.js";
import { parquetReader } from "./parquet-reader.js";
import { estimateParquet } from "./statistics.js";

export const format: FileFormat = {
  options: [COMPRESSION, VERIFY_CHECKSUMS],
  columnar: true,
  check({ fields }) {
    const deep = fields.find(({ type }) => depthOf(type) >= MAX_NESTING);
    if (deep)
      throw new SqlError(`Column ${quoteName(deep.name)} is nested deeper than the limit of ${MAX_NESTING} levels.`);
  },
  infer: async ([file]) => ({ fields: fieldsOf(file.path, (await withFile(file, readFooter)).columns), options: {} }),
  estimate: (files, { fields }) => estimateParquet(files, fields),
  reader: parquetReader,
  encoder: ({ fields, options }) => new ParquetEncoder(fields, COMPRESSION.read(options)),
};

function depthOf(type: SqlType): number {
  if (type.kind === "ROW") return 1 + type.fields.reduce((deepest, field) => Math.max(deepest, depthOf(field.type)), 0);
  return storageOf(type) === "list" ? 1 + depthOf(itemTypeOf(type)) : 0;
}
