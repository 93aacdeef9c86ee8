import { SqlError } from "../../common/errors.js";
import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { createBuilder } from "../../data/builders.js";
import { quoteName } from "../../data/types.js";
import type { ConnectorTable } from "../connector.js";
import { nullRateOf, NUMBER_OF_ROWS } from "./field-options.js";
import { type Generator, generatorOf, together } from "./generators.js";

const BATCH_BYTES = 4 * 2 ** 20;
const MAX_ROW_BYTES = 16 * 2 ** 20;

/** Makes any of a table's rows, by number. */
export class RowMaker {
  /** How many rows the table has. May be infinite. */
  readonly total: number;
  readonly batchRows: number;
  private readonly generators: readonly Generator[];

  constructor(
    private readonly table: ConnectorTable,
    timeZone: string,
  ) {
    this.generators = table.columns.map((column) => {
      const name = quoteName(column.name);
      if (column.metadataKey !== undefined)
        throw new SqlError(`Column ${name} is METADATA, of which datagen has none.`);
      if (!column.nullable && nullRateOf(column).read(table.options) > 0) {
        throw new SqlError(`Column ${name} is NOT NULL, so it cannot have '${nullRateOf(column).key}'.`);
      }
      return generatorOf(column, table.options, timeZone);
    });
    const { width, count = Infinity } = together(this.generators);
    if (width > MAX_ROW_BYTES)
      throw new SqlError(`The rows of table ${table.name} are larger than the limit of 16 MB.`);
    this.total = Math.min(count, NUMBER_OF_ROWS.read(table.options) ?? Infinity);
    this.batchRows = Math.min(BATCH_ROWS, Math.ceil(BATCH_BYTES / width));
  }

  /** Some columns of the rows `first`, `first + step` and so on. */
  batch(columns: readonly number[], first: number, step: number, length: number): Batch {
    const nowMs = Date.now();
    return {
      length,
      columns: columns.map((index) => {
        const { valueAt, appendTo } = this.generators[index];
        const builder = createBuilder(this.table.columns[index].type);
        for (let row = 0; row < length; row++) {
          if (appendTo === undefined) builder.append(valueAt(first + row * step, nowMs));
          else appendTo(builder);
        }
        return builder.finish();
      }),
    };
  }
}
