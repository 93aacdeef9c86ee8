import type { Value } from "../../../../data/value.js";
import { compileRowFunction } from "../../../../expr/evaluate.js";
import type { ColumnRef, Expr } from "../../../../expr/expr.js";
import { columnsIn } from "../../../../expr/walk.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import { ByteReader, type Encoded } from "../../../state/bytes.js";
import { ValueCodec } from "../../../state/value-codec.js";

const UNREAD = -1;

/** What a join asks of a pair of stored rows beyond equal keys. It decodes only the values that it reads. */
export class Residual {
  private readonly test: (values: readonly Value[]) => Value;
  private readonly values: Value[];
  /** For each side, its columns up to the last that is read, with the place of each in `values`. */
  private readonly sides: readonly (readonly { readonly codec: ValueCodec; readonly place: number }[])[];
  private readonly reader = new ByteReader();

  constructor(condition: Expr, sides: readonly (readonly ColumnRef[])[], context: FunctionContext) {
    const read = columnsIn([condition]);
    this.test = compileRowFunction(condition, read, context);
    this.values = read.map(() => null);
    this.sides = sides.map((columns) => {
      const steps = columns.map(({ id, type }) => ({
        codec: new ValueCodec(type, "identical"),
        place: read.findIndex((column) => column.id === id),
      }));
      return steps.slice(0, steps.findLastIndex(({ place }) => place !== UNREAD) + 1);
    });
  }

  /** Makes this the row of its side. */
  take(side: number, row: Encoded): this {
    const reader = this.reader.open(row);
    for (const { codec, place } of this.sides[side]) {
      if (place === UNREAD) codec.skip(reader);
      else this.values[place] = codec.read(reader);
    }
    return this;
  }

  holds(): boolean {
    return this.test(this.values) === true;
  }
}
