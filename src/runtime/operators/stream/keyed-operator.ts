import type { Batch } from "../../../data/batch.js";
import type { Stateful } from "../../../planner/stream-operators.js";
import { KeyedState } from "../../state/keyed-state.js";
import { ChangelogBuilder } from "./changelog-builder.js";
import type { KeyGroupBytes, StreamOperator, StreamOperatorContext } from "./stream-operator.js";

/** The base of an operator whose state is all in `state`. */
export abstract class KeyedOperator<Spec extends Stateful> implements StreamOperator {
  readonly state: KeyedState;
  protected readonly output: ChangelogBuilder;

  constructor(
    protected readonly spec: Spec,
    protected readonly context: StreamOperatorContext,
  ) {
    this.state = new KeyedState(context);
    this.output = new ChangelogBuilder(spec.output);
  }

  abstract process(batch: Batch, input: number): Iterable<Batch>;

  snapshot(onlyChanges?: boolean): KeyGroupBytes {
    return this.state.snapshot(onlyChanges);
  }

  restore(state: KeyGroupBytes): void {
    this.state.restore(state, `'${this.spec.identity.uid}'`);
  }

  protected countLate(rows: number): void {
    if (rows > 0) this.context.countLate(this.spec.identity.uid, rows);
  }
}
