/** Events share one of this many keys, whose state lives for ever. */
export const KEYS = 1000;
/** This many consecutive events make a visit, whose state must go when its window closes. */
export const VISIT_EVENTS = 10;

const MAX_EXAMPLES = 5;

export interface Event {
  readonly id: number;
}

export interface Count extends Event {
  /** Its number among the events of its key. */
  readonly n: number;
}

export interface Visit {
  readonly visit: number;
  readonly events: number;
  readonly ids: number;
}

/**
 * Holds what came out against what went in, in any order. The events below `acknowledged` must all be in the input. A
 * send that was repeated for want of an answer may have put one there twice, and then it must come out twice.
 */
export class Audit {
  private readonly stored: Uint8Array;
  private readonly counted: Uint8Array;
  private readonly numbers = Array.from({ length: KEYS }, (): number[] => []);
  private readonly visits = new Map<number, Visit[]>();
  private readonly strangers: number[] = [];

  /** The events from `closing` on only close the windows of the others. */
  constructor(
    private readonly acknowledged: number,
    private readonly closing: number,
  ) {
    [this.stored, this.counted] = [new Uint8Array(acknowledged), new Uint8Array(acknowledged)];
  }

  get repeatedByProducer(): number {
    return this.stored.reduce((sum, times) => sum + Math.max(0, times - 1), 0);
  }

  addEvent({ id }: Event): void {
    this.stored[id]++;
  }

  addCount({ id, n }: Count): void {
    if (this.counted[id] === undefined) return void this.strangers.push(id);
    this.counted[id]++;
    this.numbers[id % KEYS].push(n);
  }

  addVisit(row: Visit): void {
    this.visits.set(row.visit, [...(this.visits.get(row.visit) ?? []), row]);
  }

  /** Empty if all is well. */
  problems(): string[] {
    const { stored, counted } = this;
    const ids = Array.from({ length: this.acknowledged }, (_, id) => id);
    const isMisnumbered = (key: number): boolean =>
      this.numbers[key].sort((a, b) => a - b).some((n, index) => n !== index + 1);
    const visits = Array.from({ length: Math.ceil(this.closing / VISIT_EVENTS) }, (_, visit) => visit);
    const found = {
      "Acknowledged events that the broker lost": ids.filter((id) => stored[id] === 0),
      "Events that were lost": ids.filter((id) => counted[id] < stored[id]),
      "Events that were doubled": ids.filter((id) => counted[id] > stored[id]),
      "Events that nobody sent": this.strangers,
      "Keys whose count skipped or repeated": [...this.numbers.keys()].filter(isMisnumbered),
      "Visits that are missing, doubled or wrong": [...new Set([...visits, ...this.visits.keys()])].filter(
        (visit) => !this.isRight(visit),
      ),
    };
    return Object.entries(found)
      .filter(([, cases]) => cases.length > 0)
      .map(([what, cases]) => `${what}: ${cases.length}, such as ${cases.slice(0, MAX_EXAMPLES).join(", ")}.`);
  }

  private isRight(visit: number): boolean {
    let [events, ids] = [0, 0];
    for (let id = visit * VISIT_EVENTS; id < Math.min(this.closing, (visit + 1) * VISIT_EVENTS); id++) {
      events += this.stored[id];
      ids += this.stored[id] * id;
    }
    const rows = this.visits.get(visit) ?? [];
    return rows.length === 1 && rows[0].events === events && rows[0].ids === ids;
  }
}
