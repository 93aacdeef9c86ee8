import { narrowed } from "../../src/data/arrays.js";
import type { BytesColumn, Column, NumberArray } from "../../src/data/batch.js";
import { BytesBuilder, columnOf } from "../../src/data/builders.js";
import { STRING } from "../../src/data/types.js";
import { Random } from "./random.js";
import { TEXT_POOL_BYTES } from "./text-pool.js";

/** A random stream's seed, and the draws that each unit owns. */
export type Stream = readonly [seed: number, budget: number];

/** The rows of a range of units. Streams are independent, so a table is generated one column at a time. */
export class Rows {
  readonly length: number;
  /** For each row, its unit's position in the range, and its own position in that unit. */
  readonly unit: Int32Array;
  readonly rank: Uint8Array;

  constructor(
    private readonly firstUnit: number,
    private readonly rowsPerUnit: NumberArray,
    private readonly textPool: Uint8Array,
  ) {
    this.length = 0;
    for (const count of rowsPerUnit) this.length += count;
    this.unit = new Int32Array(this.length);
    this.rank = new Uint8Array(this.length);
    for (let unit = 0, row = 0; unit < rowsPerUnit.length; unit++) {
      for (let rank = 0; rank < rowsPerUnit[unit]; rank++, row++) {
        this.unit[row] = unit;
        this.rank[row] = rank;
      }
    }
  }

  /** The same units with other numbers of rows. */
  children(rowsPerUnit: NumberArray): Rows {
    return new Rows(this.firstUnit, rowsPerUnit, this.textPool);
  }

  /** The number of a row's unit in the whole table, from 1. */
  key(row: number): number {
    return this.firstUnit + this.unit[row] + 1;
  }

  compute(value: (row: number) => number): Float64Array {
    const values = new Float64Array(this.length);
    for (let row = 0; row < values.length; row++) values[row] = value(row);
    return values;
  }

  draw([seed, budget]: Stream, value: (random: Random, row: number) => number): Float64Array {
    const random = new Random(seed, budget, this.firstUnit);
    const values = new Float64Array(this.length);
    for (let unit = 0, row = 0; row < values.length; unit++) {
      for (const end = row + this.rowsPerUnit[unit]; row < end; row++) values[row] = value(random, row);
      random.endUnit();
    }
    return values;
  }

  uniform(stream: Stream, min: number, max: number): Float64Array {
    return this.draw(stream, (random) => random.between(min, max));
  }

  pick(stream: Stream, choices: readonly string[]): Column {
    return coded(choices, this.uniform(stream, 0, choices.length - 1));
  }

  text(stream: Stream, value: (random: Random, row: number) => string): Column {
    return this.drawBytes(stream, (random, row, builder) => builder.appendText(value(random, row)));
  }

  /** Slices of the text pool. */
  comments(stream: Stream, minLength: number, maxLength: number): BytesColumn {
    return this.drawBytes(stream, (random, _row, builder) => {
      const start = random.between(0, TEXT_POOL_BYTES - maxLength);
      builder.appendBytes(this.textPool, start, start + random.between(minLength, maxLength));
    });
  }

  private drawBytes(stream: Stream, append: (random: Random, row: number, builder: BytesBuilder) => void): BytesColumn {
    const builder = new BytesBuilder();
    this.draw(stream, (random, row) => {
      append(random, row, builder);
      return 0;
    });
    return builder.finish() as BytesColumn;
  }
}

export function numbers(values: Float64Array): Column {
  return { encoding: "number", validity: null, values: narrowed(values) };
}

export function coded(choices: readonly string[], positions: Float64Array): Column {
  const dictionary = columnOf(STRING, choices) as BytesColumn;
  return { encoding: "dictionary", validity: null, codes: new Uint8Array(positions), dictionary };
}

/** Names such as `Customer#000000042`. */
export function numberedNames(prefix: string, values: Float64Array): Column {
  return columnOf(
    STRING,
    Array.from(values, (value) => `${prefix}#${String(value).padStart(9, "0")}`),
  );
}
