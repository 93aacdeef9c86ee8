import { DataError } from "../../../../common/errors.js";
import { columnsIn } from "../../../../expr/walk.js";
import { lookupOutput, type RowPattern } from "../../../../sql/row-pattern.js";

/** Matches that are held count too. */
const MAX_PARTIAL_MATCHES = 10_000;

/** A match or the beginning of one. A key's rows are numbered in order, and a match has no gaps. */
export interface Run {
  readonly start: number;
  readonly startMs: number;
  /** How many rows each term has, up to the one that the run has reached. */
  readonly counts: readonly number[];
}

/** What is known about one key. Both lists are in order of their starts. */
export interface Progress {
  /** Among those with one start, the preferred come first. */
  partial: Run[];
  /** Matches that must wait for earlier runs, which may yet end and skip them. */
  held: Run[];
}

export interface Outcome {
  /** Whether the run's last row meets the condition of its last term. */
  accepts(run: Run): boolean;
  give(match: Run, timeMs: number): void;
}

/** The first of a term's rows, and the row after its last. A `term` of -1 means the whole run. */
export function rangeOf({ start, counts }: Run, term: number): [start: number, end: number] {
  const upTo = term < 0 ? counts.length : Math.min(term, counts.length);
  let end = start;
  for (let index = 0; index < upTo; index++) end += counts[index];
  return term < 0 ? [start, end] : [end, end + (counts[term] ?? 0)];
}

/** Follows all the ways in which a pattern may match, a row at a time. Each row starts at most one match. */
export class Matcher {
  private readonly withinMs: number;
  /** Whether the conditions read only the row that they test, so that runs at the same point fare the same. */
  private readonly isMemoryless: boolean;
  private readonly lastRequired: number;
  private readonly lastGreedy: number;

  constructor(private readonly pattern: RowPattern) {
    const { terms, lookups } = pattern;
    this.withinMs = pattern.withinMs ?? Infinity;
    this.lastRequired = terms.findLastIndex(({ min }) => min > 0);
    this.lastGreedy = terms.findLastIndex(({ greedy }) => greedy);
    const byId = new Map(lookups.map((lookup) => [lookupOutput(lookup).id, lookup]));
    this.isMemoryless = terms.every(({ variable, condition }) =>
      columnsIn([condition]).every(({ id }) => {
        const lookup = byId.get(id);
        return lookup?.kind === "last" && lookup.offset === 0 && (lookup.variable ?? variable) === variable;
      }),
    );
  }

  /** The last time at which a row can join the run. */
  deadlineOf(run: Run): number {
    return run.startMs + this.withinMs - 1;
  }

  step(progress: Progress, row: number, timeMs: number, outcome: Outcome): void {
    const runs = progress.partial.concat({ start: row, startMs: timeMs, counts: [0] });
    const [going, ended]: Run[][] = [[], []];
    for (const run of runs) this.advance(run, going, ended, outcome);
    this.settle(progress, going, ended, timeMs, outcome);
    if (this.isMemoryless && progress.partial.length > 1) this.dropRedundant(progress);
    if (progress.partial.length + progress.held.length > MAX_PARTIAL_MATCHES) {
      throw new DataError(
        `MATCH_RECOGNIZE has more than ${MAX_PARTIAL_MATCHES.toLocaleString("en")} partial matches for one key. ` +
          "Add WITHIN, or stricter conditions.",
      );
    }
  }

  /** Ends the runs that no row after `passed` can join. Without WITHIN they end with the input, at `lastMs`. */
  expire(progress: Progress, passed: number, lastMs: number, outcome: Outcome): void {
    while (progress.partial.length > 0 && this.deadlineOf(progress.partial[0]) <= passed) {
      const { partial } = progress;
      const deadline = this.deadlineOf(partial[0]);
      const over = partial.filter((run) => this.deadlineOf(run) === deadline);
      const ended = over.filter((run) => this.isEnough(run));
      this.settle(progress, partial.slice(over.length), ended, deadline === Infinity ? lastMs : deadline, outcome);
    }
  }

  /** Offers the next row to a run, and adds what can become of it to `going` and `ended`. */
  private advance(run: Run, going: Run[], ended: Run[], outcome: Outcome): void {
    const { terms } = this.pattern;
    const at = run.counts.length - 1;
    const { min, max, greedy } = terms[at];
    const count = run.counts[at];
    const longer = count === max ? null : { ...run, counts: [...run.counts.slice(0, at), count + 1] };
    const taken = longer !== null && outcome.accepts(longer) ? longer : null;
    const take = (): void => void (taken && (this.isFinal(taken) ? ended : going).push(taken));
    const prefersTaking = greedy || max === 1;
    if (prefersTaking) take();
    if (count >= min && !(taken && greedy)) {
      if (at === terms.length - 1) ended.push(run);
      else this.advance({ ...run, counts: [...run.counts, 0] }, going, ended, outcome);
    }
    if (!prefersTaking) take();
  }

  private isEnough({ counts }: Run): boolean {
    const at = counts.length - 1;
    return at >= this.lastRequired && counts[at] >= this.pattern.terms[at].min;
  }

  /** Whether the run is a match, and no greedy term wants to see another row. */
  private isFinal(run: Run): boolean {
    const at = run.counts.length - 1;
    const isSated = at > this.lastGreedy || (at === this.lastGreedy && run.counts[at] === this.pattern.terms[at].max);
    return isSated && this.isEnough(run);
  }

  private settle(progress: Progress, going: Run[], ended: readonly Run[], timeMs: number, outcome: Outcome): void {
    if (ended.length > 0) {
      const starts = new Set<number>();
      const winners = ended.filter(({ start }) => starts.size < starts.add(start).size);
      going = going.filter(({ start }) => !starts.has(start));
      for (const winner of winners) insertInOrder(progress.held, winner);
    }
    const { held } = progress;
    let [nextGoing, nextHeld] = [0, 0];
    while (nextHeld < held.length && !(going[nextGoing]?.start < held[nextHeld].start)) {
      const resume = this.resumeAfter(held[nextHeld]);
      outcome.give(held[nextHeld], timeMs);
      while (going[nextGoing]?.start < resume) nextGoing++;
      while (held[nextHeld]?.start < resume) nextHeld++;
    }
    progress.partial = going.slice(nextGoing);
    held.splice(0, nextHeld);
  }

  /** The first row at which the next match may start. */
  private resumeAfter(match: Run): number {
    const { afterMatch, terms } = this.pattern;
    if (!("variable" in afterMatch)) return afterMatch.kind === "next-row" ? match.start + 1 : rangeOf(match, -1)[1];
    const term = terms.findIndex(({ variable }) => variable === afterMatch.variable);
    const [start, end] = rangeOf(match, term);
    const resume = afterMatch.kind === "first-of" ? start : end - 1;
    if (start < end && resume > match.start) return resume;
    const reason = start < end ? "that is the first row of the match" : "it has no row in the match";
    throw new DataError(`AFTER MATCH SKIP cannot go to '${afterMatch.variable}': ${reason}.`);
  }

  /** Of runs that fare the same, the first wins if they share their start, or if its match would skip the others. */
  private dropRedundant(progress: Progress): void {
    const { terms, afterMatch, withinMs } = this.pattern;
    const skipsLater = afterMatch.kind === "past-last-row" && withinMs === null && progress.held.length === 0;
    const seen = new Set<string>();
    progress.partial = progress.partial.filter(({ start, counts }) => {
      const at = counts.length - 1;
      const count = terms[at].max === null ? Math.min(counts[at], terms[at].min) : counts[at];
      return seen.size < seen.add(`${skipsLater ? "" : start},${at},${count}`).size;
    });
  }
}

function insertInOrder(runs: Run[], run: Run): void {
  runs.splice(runs.findLastIndex(({ start }) => start < run.start) + 1, 0, run);
}
