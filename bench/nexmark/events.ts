// Nexmark's online auction: of every 50 events, one is a new person, three are auctions and the rest are bids.
export type EventTable = "person" | "auction" | "bid";

const CYCLE = { person: 1, auction: 3, bid: 46 };
const CYCLE_EVENTS = 50;
const EVENTS_PER_MS = 10;
const START_MS = Date.UTC(2025, 0, 1, 8);
const FIRST_ID = 1000;
const OPEN_AUCTIONS = 100;
const ACTIVE_PEOPLE = 1000;
/** The first of each hundred people or auctions is hot until the next hundred begin. */
const HOT_SPAN = 100;
const CHANNELS = 10_000;

const FIRST_NAMES = ["Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Gus", "Hana", "Ivo", "Jun", "Kofi"];
const LAST_NAMES = ["Abbott", "Baker", "Costa", "Diaz", "Evans", "Fischer", "Gupta", "Hansen", "Ito"];
const CITIES = ["Phoenix", "Los Angeles", "San Francisco", "Boise", "Portland", "Bend", "Redmond", "Seattle", "Kent"];
const STATES = ["AZ", "CA", "ID", "OR", "WA", "WY"];
const HOT_CHANNELS = ["Google", "Facebook", "Baidu", "Apple"];

export function countOf(table: EventTable, events: number): number {
  const before = table === "person" ? 0 : table === "auction" ? CYCLE.person : CYCLE.person + CYCLE.auction;
  const rest = Math.min(CYCLE[table], Math.max(0, (events % CYCLE_EVENTS) - before));
  return Math.floor(events / CYCLE_EVENTS) * CYCLE[table] + rest;
}

/** One table's share of the first so many events, in the order of their time. */
export function* eventsOf(table: EventTable, events: number, seed: number): Generator<object> {
  const auction = new OnlineAuction(seed * 3 + Object.keys(CYCLE).indexOf(table));
  for (let event = 0; event < events; event++) {
    if (countOf(table, event + 1) > countOf(table, event)) yield auction[table](event);
  }
}

class OnlineAuction {
  private readonly urls: string[];

  constructor(private state: number) {
    const page = (): string =>
      `https://www.nexmark.com/${this.word(3, 5)}/${this.word(3, 5)}/${this.word(3, 5)}/item.htm`;
    this.urls = Array.from({ length: CHANNELS }, (_, channel) => {
      const isNamed = channel >= HOT_CHANNELS.length && this.below(10) > 0;
      return `${page()}?query=1${isNamed ? `&channel_id=${this.below(2 ** 31)}` : ""}`;
    });
  }

  person(event: number): object {
    return {
      id: FIRST_ID + countOf("person", event),
      name: `${this.oneOf(FIRST_NAMES)} ${this.oneOf(LAST_NAMES)}`,
      emailAddress: `${this.word(3, 7)}@${this.word(3, 5)}.com`,
      creditCard: Array.from({ length: 4 }, () => String(this.below(10_000)).padStart(4, "0")).join(" "),
      city: this.oneOf(CITIES),
      state: this.oneOf(STATES),
      dateTime: timeOf(event),
      extra: this.word(100, 150),
    };
  }

  auction(event: number): object {
    const initialBid = this.price();
    const eventsWhileOpen = (OPEN_AUCTIONS * CYCLE_EVENTS) / CYCLE.auction;
    return {
      id: FIRST_ID + countOf("auction", event),
      itemName: this.word(3, 20),
      description: this.word(3, 100),
      initialBid,
      reserve: initialBid + this.price(),
      dateTime: timeOf(event),
      expires: timeOf(event + EVENTS_PER_MS + this.below(2 * eventsWhileOpen)),
      seller: this.recent(countOf("person", event), ACTIVE_PEOPLE, 0.75),
      category: 10 + this.below(5),
      extra: this.word(300, 450),
    };
  }

  bid(event: number): object {
    const channel = this.below(this.random() < 0.5 ? HOT_CHANNELS.length : CHANNELS);
    return {
      auction: this.recent(countOf("auction", event), OPEN_AUCTIONS, 0.5),
      bidder: this.recent(countOf("person", event), ACTIVE_PEOPLE, 0.75),
      price: this.price(),
      channel: HOT_CHANNELS[channel] ?? `channel-${channel}`,
      url: this.urls[channel],
      dateTime: timeOf(event),
      extra: this.word(5, 25),
    };
  }

  /** The id of the hot one, or else of one of the latest, or of one that is about to appear. */
  private recent(count: number, latest: number, hotShare: number): number {
    if (this.random() < hotShare) return FIRST_ID + Math.floor((count - 1) / HOT_SPAN) * HOT_SPAN;
    const known = Math.min(count, latest);
    return FIRST_ID + count - known + this.below(known + 10);
  }

  /** In cents, from a dollar to a million, with each order of magnitude as likely as the others. */
  private price(): number {
    return Math.round(100 * 10 ** (6 * this.random()));
  }

  private word(shortest: number, longest: number): string {
    const length = shortest + this.below(longest - shortest + 1);
    let word = "";
    while (word.length < length) word += String.fromCharCode(97 + this.below(26));
    return word;
  }

  private oneOf(choices: readonly string[]): string {
    return choices[this.below(choices.length)];
  }

  private below(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  /** A counter, scrambled by MurmurHash3's finaliser. */
  private random(): number {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
}

function timeOf(event: number): string {
  return new Date(START_MS + Math.floor(event / EVENTS_PER_MS)).toISOString().replace("T", " ").slice(0, -1);
}
