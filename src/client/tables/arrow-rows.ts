import { createRequire } from "node:module";
import * as arrow from "apache-arrow";
import { DataError, SqlError } from "../../common/errors.js";
import { storedColumnsOf } from "../../connectors/formats/arrow/arrow-reader.js";
import { arrowDecoder } from "../../connectors/formats/arrow/from-arrow.js";
import { bindColumns, fieldsOf, unreadable } from "../../connectors/formats/stored-columns.js";
import { type Batch, isValid } from "../../data/batch.js";
import type { Field } from "../../data/types.js";
import type { NullableField } from "../../functions/from-row-value.js";

const LABEL = "The Arrow table";

/** A copy that the decoders can take: it has no slices, and later changes of the caller's buffers do not reach it. */
export function copyOf(given: arrow.Table | Uint8Array): arrow.Table {
  const bytes = given instanceof Uint8Array ? new Uint8Array(given) : libraryOf(given).tableToIPC(given);
  try {
    return arrow.tableFromIPC(bytes);
  } catch (error) {
    throw unreadable(LABEL, "Arrow IPC", error);
  }
}

/** Arrow's ES and CommonJS builds are two libraries, and each writes a table of the other without its values. */
function libraryOf({ schema }: arrow.Table): typeof arrow {
  const made = (library: typeof arrow): boolean => schema.fields.every(({ type }) => type instanceof library.DataType);
  if (made(arrow)) return arrow;
  const common = createRequire(import.meta.url)("apache-arrow") as typeof arrow;
  if (made(common)) return common;
  throw new SqlError(`${LABEL} is from another copy of apache-arrow than Weir's. Pass tableToIPC(table) instead.`);
}

export function arrowFields({ schema }: arrow.Table): Field[] {
  return fieldsOf(LABEL, storedColumnsOf(schema));
}

/** Finds each field by its name, and converts it as a column of an Arrow file would be. */
export function arrowBatches(table: arrow.Table, fields: readonly NullableField[]): Batch[] {
  const bound = bindColumns(LABEL, storedColumnsOf(table.schema), { fields, inferred: false }, { warn() {} });
  const missing = fields.find((_, index) => bound[index].source < 0);
  if (missing !== undefined) throw new SqlError(`${LABEL} has no column '${missing.name}'.`);
  const decoders = table.schema.fields.map(({ type }) => arrowDecoder(type as arrow.DataType));
  return table.batches
    .filter(({ numRows }) => numRows > 0)
    .map(({ numRows: length, data }) => {
      const columns = bound.map((column) =>
        column.read(length, () => decoders[column.source]!.decode(data.children[column.source])),
      );
      fields.forEach(({ name, nullable }, index) => {
        for (let row = 0; !nullable && row < length; row++) {
          if (!isValid(columns[index].validity, row))
            throw new DataError(`${LABEL} has a NULL in '${name}', which is NOT NULL.`);
        }
      });
      return { length, columns };
    });
}
