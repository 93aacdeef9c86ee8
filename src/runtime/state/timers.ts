import type { ByteReader, ByteWriter } from "./bytes.js";
import { NumberCell } from "./cells.js";
import { type Home, Links, NONE, type Part } from "./part.js";

/** At most one timer for each entry, in event time or processing time alike. Removing an entry cancels its timer. */
export class Timers implements Part {
  readonly layout = "timer";
  used = 0;
  private readonly times: NumberCell;
  /** A binary heap of entries, and each entry's place in it. */
  private readonly heap: Links;
  private readonly places: Links;

  constructor(private readonly home: Home) {
    this.times = new NumberCell(home, Infinity);
    this.heap = new Links(home.memory);
    this.places = new Links(home.memory);
  }

  has(entry: number): boolean {
    return this.places.of[entry] !== NONE;
  }

  /** When the entry's timer is due or, once `takeDue` has given it, was due. */
  get(entry: number): number {
    return this.times.get(entry);
  }

  set(entry: number, time: number): void {
    this.times.set(entry, time);
    this.settle(entry, this.has(entry) ? this.places.of[entry] : this.used++);
  }

  /** Keeps a timer that is due sooner. */
  setIfSooner(entry: number, time: number): void {
    if (!this.has(entry) || time < this.times.get(entry)) this.set(entry, time);
  }

  /** Cancels the earliest timer and gives its entry, if it is due at `time` or before. Otherwise gives NONE. */
  takeDue(time: number): number {
    if (this.used === 0) return NONE;
    const entry = this.heap.of[0];
    if (this.times.get(entry) > time) return NONE;
    this.clear(entry);
    return entry;
  }

  clear(entry: number): void {
    const place = this.places.of[entry];
    if (place === NONE) return;
    this.places.of[entry] = NONE;
    this.home.changed.of[entry] = 1;
    if (place < --this.used) this.settle(this.heap.of[this.used], place);
  }

  grow(capacity: number): void {
    for (const array of [this.times, this.heap, this.places]) array.grow(capacity);
  }

  save(entry: number, writer: ByteWriter): void {
    if (this.has(entry)) writer.number(this.times.get(entry));
    else writer.null();
  }

  load(entry: number, reader: ByteReader): void {
    if (!reader.skipNull()) this.set(entry, reader.number());
  }

  /** Puts the entry where it belongs, starting from a vacant place. */
  private settle(entry: number, place: number): void {
    const { times, used } = this;
    const heap = this.heap.of;
    const places = this.places.of;
    const time = times.get(entry);
    for (let above = (place - 1) >> 1; place > 0 && times.get(heap[above]) > time; above = (place - 1) >> 1) {
      places[(heap[place] = heap[above])] = place;
      place = above;
    }
    for (let below = 2 * place + 1; below < used; below = 2 * place + 1) {
      if (below + 1 < used && times.get(heap[below + 1]) < times.get(heap[below])) below++;
      if (times.get(heap[below]) >= time) break;
      places[(heap[place] = heap[below])] = place;
      place = below;
    }
    places[(heap[place] = entry)] = place;
  }
}
