import * as arrow from "apache-arrow";
import { DataError, SqlError } from "../../common/errors.js";
import { storedColumnsOf } from "../../connectors/formats/arrow/arrow-reader.js";
import { arrowDecoder } from "../../connectors/formats/arrow/from-arrow.js";
import { bindColumns, fieldsOf } from "../../connectors/formats/stored-columns.js";
import { type Batch, isValid } from "../../data/batch.js";
import type { Field } from "../../data/types.js";
import type { NullableField } from "../../functions/from-row-value.js";

const LABEL = "The Arrow table";

export function arrowFields({ schema }: arrow.Table): Field[] {
  return fieldsOf(LABEL, storedColumnsOf(schema));
}

/** Finds each field by its name, and converts it as a column of an Arrow file would be. */
export function arrowBatches(given: arrow.Table, fields: readonly NullableField[]): Batch[] {
  // The decoders take no slices, and the copy keeps later changes of the caller's buffers out.
  const table = arrow.tableFromIPC(arrow.tableToIPC(given));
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
