import { type Column, isValid } from "../../../../data/batch.js";
import { INSERT } from "../../../../data/row-kind.js";
import { typesOf } from "../../../../data/types.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import type { Stateful, StreamJoin, StreamJoinType } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import { RowCodec } from "../../../state/row-codec.js";
import { refuseSecondRow } from "../../join/probe.js";
import type { ChangelogBuilder } from "../changelog-builder.js";
import { Residual } from "./residual.js";

export const LEFT = 0;
export const RIGHT = 1;

const ALWAYS = (): boolean => true;

/** What all the joins of streams share: which rows match, and what the type of join gives for them. */
export class JoinRules {
  /** Whether matching rows are given side by side. If not, all that counts is whether a left row has a match. */
  readonly givesPairs: boolean;
  readonly codecs: readonly RowCodec[];
  private readonly residual: Residual | null;

  constructor(
    private readonly spec: Stateful & StreamJoin<StreamJoinType>,
    private readonly output: ChangelogBuilder,
    context: FunctionContext,
  ) {
    this.givesPairs = !["semi", "anti", "mark"].includes(spec.type);
    this.codecs = spec.inputs.map(({ columns }) => new RowCodec(typesOf(columns)));
    const columns = spec.inputs.map((input) => input.columns);
    this.residual = spec.residual && new Residual(spec.residual, columns, context);
  }

  /** Whether a NULL or a NaN in its key keeps the row from matching anything. */
  isUnmatchable(keyColumns: readonly Column[], row: number): boolean {
    const { nullsEqual } = this.spec;
    for (let index = 0; index < nullsEqual.length; index++) {
      if (nullsEqual[index]) continue;
      const column = keyColumns[index];
      if (!isValid(column.validity, row)) return true;
      if (column.encoding === "number" && Number.isNaN(column.values[row])) return true;
    }
    return false;
  }

  /** Tests rows of the other side that have the same key as this one, until the next call. */
  matcherOf(side: number, row: Encoded): (other: Encoded) => boolean {
    const residual = this.residual?.take(side, row);
    return residual === undefined ? ALWAYS : (other) => residual.take(1 - side, other).holds();
  }

  givePair(side: number, row: Encoded, other: Encoded, kind: number = INSERT): void {
    if (side === LEFT) this.output.encoded(row).encoded(other).endRow(kind);
    else this.output.encoded(other).encoded(row).endRow(kind);
  }

  /** Whether a row of this side is given without a partner, when it has matches or when it has none. */
  givesAlone(side: number, isMatched: boolean): boolean {
    const { type } = this.spec;
    if (side === RIGHT) return type === "full" && !isMatched;
    return type === "mark" || (type !== "inner" && isMatched === (type === "semi"));
  }

  /** Does nothing unless `givesAlone`. */
  giveAlone(side: number, row: Encoded, isMatched: boolean, kind: number = INSERT): void {
    if (!this.givesAlone(side, isMatched)) return;
    const { output, spec } = this;
    if (side === RIGHT) output.nulls(spec.inputs[LEFT].columns.length);
    output.encoded(row);
    if (spec.type === "mark") output.value(isMatched);
    else if (side === LEFT && this.givesPairs) output.nulls(spec.inputs[RIGHT].columns.length);
    output.endRow(kind);
  }

  checkMatches(side: number, matches: number): void {
    if (matches > 1 && side === LEFT && this.spec.type === "single") refuseSecondRow();
  }
}
