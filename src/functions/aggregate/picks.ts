import { DataError } from "../../common/errors.js";
import { compareValues } from "../../data/compare.js";
import type { Value } from "../../data/value.js";
import { aggregate } from "../define.js";
import type { Accumulator, AggregateFunction } from "../definition.js";
import { anything } from "../parameters.js";
import { likeFirst } from "../typing.js";

/** Keeps one of the values that are not NULL. */
class Pick implements Accumulator {
  private kept: Value = null;

  constructor(private readonly replaces: (value: Value, kept: Value) => boolean) {}

  add(value: Value): void {
    if (value !== null && (this.kept === null || this.replaces(value, this.kept))) this.kept = value;
  }

  result(): Value {
    return this.kept;
  }
}

function picking(name: string, replaces: (value: Value, kept: Value) => boolean): AggregateFunction {
  return { ...aggregate(name, [anything], likeFirst, () => () => new Pick(replaces)), replaces };
}

class SingleValue implements Accumulator {
  private kept: Value | undefined;

  add(value: Value): void {
    if (this.kept !== undefined) throw new DataError("A scalar subquery or SINGLE_VALUE met more than one row.");
    this.kept = value;
  }

  result(): Value {
    return this.kept ?? null;
  }
}

export const picks: readonly AggregateFunction[] = [
  picking("MIN", (value, kept) => compareValues(value, kept) < 0),
  picking("MAX", (value, kept) => compareValues(value, kept) > 0),
  picking("FIRST_VALUE", () => false),
  picking("LAST_VALUE", () => true),
  aggregate("SINGLE_VALUE", [anything], likeFirst, () => () => new SingleValue()),
];
