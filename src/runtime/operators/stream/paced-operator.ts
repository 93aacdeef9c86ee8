import type { Batch } from "../../../data/batch.js";
import type { Stateful } from "../../../planner/stream-operators.js";
import { NO_ROWS } from "../operator.js";
import { KeyedOperator } from "./keyed-operator.js";

const WORK_PER_STEP = 1 << 16;

/** An operator for which one row can mean much work, with or without output: `if (this.tired()) yield this.pause()`. */
export abstract class PacedOperator<Spec extends Stateful> extends KeyedOperator<Spec> {
  private work = 0;

  protected tired(work = 1): boolean {
    return (this.work += work) >= WORK_PER_STEP || this.output.full;
  }

  protected pause(): Batch {
    this.work = 0;
    return this.output.take()[0] ?? NO_ROWS;
  }
}
