import { withCommas } from "../../common/counted.js";
import { DataError } from "../../common/errors.js";
import { arrayOf, BIGINT, type SqlType, STRING } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { aggregate } from "../define.js";
import type { Accumulator, AggregateFunction } from "../definition.js";
import { anything, optional, text } from "../parameters.js";
import { type Entry, keyOf } from "../value-map.js";

/** V8 ends the process when an array grows much longer. */
const MAX_ITEMS = 100_000_000;

class ArrayAgg implements Accumulator {
  private readonly items: Value[] = [];

  add(value: Value): void {
    if (this.items.push(value) <= MAX_ITEMS) return;
    throw new DataError(`ARRAY_AGG cannot collect more than ${withCommas(MAX_ITEMS)} values in one array.`);
  }

  result(): Value {
    return this.items.length === 0 ? null : this.items.slice();
  }
}

class ListAgg implements Accumulator {
  private joined: string | null = null;

  add(value: string | null, separator: string | null = ","): void {
    if (value !== null) this.joined = this.joined === null ? value : this.joined + (separator ?? "") + value;
  }

  result(): Value {
    return this.joined;
  }
}

class Collect implements Accumulator {
  private readonly counts = new Map<unknown, Entry>();

  constructor(private readonly type: SqlType) {}

  add(value: Value): void {
    if (value === null) return;
    const key = keyOf(value, this.type);
    this.counts.set(key, [value, ((this.counts.get(key)?.[1] ?? 0) as number) + 1]);
  }

  result(): Value {
    return [...this.counts.values()];
  }
}

class DistinctCount implements Accumulator {
  private readonly seen = new Set<unknown>();

  constructor(private readonly type: SqlType) {}

  add(value: Value): void {
    if (value !== null) this.seen.add(keyOf(value, this.type));
  }

  result(): Value {
    return this.seen.size;
  }
}

export const collecting: readonly AggregateFunction[] = [
  aggregate(
    "ARRAY_AGG",
    [anything],
    ([element]) => arrayOf(element),
    () => () => new ArrayAgg(),
  ),
  aggregate("LISTAGG", [text, optional(text)], STRING, () => () => new ListAgg()),
  aggregate(
    "COLLECT",
    [anything],
    ([element]) => ({ kind: "MULTISET", element }),
    (call) => () => new Collect(call.args[0].type),
  ),
  aggregate("APPROX_COUNT_DISTINCT", [anything], BIGINT, (call) => () => new DistinctCount(call.args[0].type)),
];
