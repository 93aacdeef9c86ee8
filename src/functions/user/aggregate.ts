import { assert } from "../../common/assert.js";
import type { Value } from "../../data/value.js";
import type { Accumulator, AggregateFunction } from "../definition.js";
import type * as contract from "./contract.js";
import { UserCode } from "./user-code.js";

export type AggregateCode = UserCode<contract.AggregateFunction>;

export function userAggregate(name: string): AggregateFunction {
  return {
    name,
    resolve: () => assert(false, "the binder types the calls of a user's function") as never,
    implement(_, context) {
      const code = UserCode.of<contract.AggregateFunction>(name, context);
      // Planning only asks for the result of no rows.
      if (code === undefined)
        return () => ({ add: () => assert(false, "rows are added in slots"), result: () => null });
      return () => {
        const group = new UserGroup(code);
        const accumulator: Accumulator = { add: (...values) => group.add(values, 1), result: () => group.result() };
        if ("retract" in code.exported) accumulator.remove = (...values) => group.add(values, -1);
        return accumulator;
      };
    },
  };
}

/** One group's state, which exists only while the group has rows. */
export class UserGroup {
  constructor(
    private readonly code: AggregateCode,
    public rows = 0,
    public state: unknown = undefined,
  ) {}

  /** Takes in a row or, with a `sign` of -1, takes it back. */
  add(values: readonly Value[], sign: number): void {
    const { code } = this;
    const args = code.argumentsOf(values);
    if (args === null || this.rows + sign < 0) return;
    if (this.rows === 0) this.step("create", () => code.exported.create());
    if (sign > 0) this.step("add", () => code.exported.add(this.state, ...args));
    else this.step("retract", () => code.exported.retract!(this.state, ...args));
    this.rows += sign;
  }

  merge(other: UserGroup): void {
    if (other.rows === 0) return;
    if (this.rows === 0) this.state = other.state;
    else this.step("merge", () => this.code.exported.merge!(this.state, other.state));
    this.rows += other.rows;
  }

  result(): Value {
    const { code } = this;
    return this.rows === 0 ? null : code.valueOf(code.run(() => code.exported.result(this.state)));
  }

  private step(method: string, action: () => unknown): void {
    this.state = this.code.run(action);
    if (this.state === undefined) throw this.code.failure(`must return the state from '${method}'`);
  }
}
