import type { Batch } from "../../../../data/batch.js";
import { DOUBLE, type SqlType } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import type { MatchRecognize, Stateful } from "../../../../planner/stream-operators.js";
import { NONE } from "../../../state/part.js";
import { OrderingOperator } from "../ordering-operator.js";
import { MatchedRows } from "./matched-rows.js";
import { Matcher, type Outcome, type Progress, type Run } from "./matcher.js";

/** Each run is stored as its start, its time and its counts. */
const RUNS: SqlType = { kind: "ARRAY", element: { kind: "ARRAY", element: DOUBLE } };

export class MatchRecognition extends OrderingOperator<Stateful & MatchRecognize> {
  private readonly matcher = new Matcher(this.spec.pattern);
  private readonly matched = new MatchedRows(this.keys, this.input.columns, this.spec.pattern, this.context);
  private readonly progress = this.keys.row([RUNS, RUNS]);
  private readonly lastMs = this.keys.number();
  private readonly conditions = this.spec.pattern.terms.map(({ condition }) => this.matched.compile(condition));
  private readonly measures = this.spec.measures.map(({ expr }) => this.matched.compile(expr));

  protected lateUpTo(): number {
    return this.context.watermark;
  }

  protected *fire(key: number, passed: number): Iterable<Batch> {
    const { matcher, matched, lastMs } = this;
    const progress = this.load(key);
    const certain: [match: Run, timeMs: number][] = [];
    const outcome: Outcome = {
      accepts: (run) => this.conditions[run.counts.length - 1](key, run, lastMs.get(key)) === true,
      give: (match, timeMs) => certain.push([match, timeMs]),
    };
    for (let item = this.firstDue(key, passed); item !== NONE; item = this.firstDue(key, passed)) {
      const timeMs = this.timeOf(item);
      matcher.expire(progress, timeMs - 1, lastMs.get(key), outcome);
      lastMs.set(key, timeMs);
      matcher.step(progress, matched.append(key, this.waitingRows.get(item)), timeMs, outcome);
      this.waiting.remove(item);
      if (certain.length > 0) yield* this.give(key, certain.splice(0));
      matched.dropBefore(key, progress.partial.at(0)?.start ?? Infinity);
      if (this.tired(1 + progress.partial.length)) yield this.pause();
    }
    matcher.expire(progress, passed, lastMs.get(key), outcome);
    yield* this.give(key, certain);
    this.store(key, progress);
  }

  private *give(key: number, matches: readonly [match: Run, timeMs: number][]): Iterable<Batch> {
    for (const [match, timeMs] of matches) {
      this.output.encoded(this.keys.key(key));
      for (const measure of this.measures) this.output.value(measure(key, match, timeMs));
      this.output.endRow();
      if (this.tired()) yield this.pause();
    }
  }

  private load(key: number): Progress {
    const lists = this.progress.has(key) ? (this.progress.values(key) as number[][][]) : [[], []];
    const [partial, held] = lists.map((list) =>
      list.map(([start, startMs, ...counts]) => ({ start, startMs, counts })),
    );
    return { partial, held };
  }

  /** No match is held without an earlier partial one. */
  private store(key: number, { partial, held }: Progress): void {
    const oldest = partial.at(0);
    this.matched.dropBefore(key, oldest?.start ?? Infinity);
    if (oldest === undefined) return this.waiting.count(key) === 0 ? this.keys.remove(key) : this.progress.clear(key);
    const flat = (runs: readonly Run[]): Value => runs.map(({ start, startMs, counts }) => [start, startMs, ...counts]);
    this.progress.set(key, this.progress.codec.encodeValues([flat(partial), flat(held)]));
    this.timers.setIfSooner(key, this.matcher.deadlineOf(oldest));
  }
}
