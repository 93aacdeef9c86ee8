/** Seeded mutations of valid inputs. `WEIR_SEED` gives other inputs, and `WEIR_RUNS` that many for each target. */

export const SEED = Number(process.env.WEIR_SEED ?? 1);

/** How many inputs a target gets: `usual`, unless `WEIR_RUNS` is set. */
export const runsOr = (usual: number) => Number(process.env.WEIR_RUNS ?? usual);

export class Random {
  private state: number;

  /** Each run has numbers of its own, so that one can be replayed without those before it. */
  constructor(run: number, seed = SEED) {
    this.state = Math.imul(seed, 0x2c1b3c6d) ^ Math.imul(run + 1, 0x297a2d39);
  }

  /** A whole number from 0 up to `bound`. */
  below(bound: number): number {
    let mixed = (this.state = (this.state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return Math.floor((((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32) * bound);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }
}

/** Sizes and counts that decoders get wrong, as little-endian and big-endian words and as varints. */
export const EXTREME_NUMBERS: readonly Uint8Array[] = [
  ...["00", "01", "7f", "80", "ff", "ffffffff", "00000000", "ffffff7f", "7fffffff", "00000080", "80000000"],
  ...["00000040", "40000000", "00000010", "ffff0000", "ffffffffffffff7f", "0000000001000000"],
  ...["feffffff0f", "ffffffff0f", "feffffff07", "8080808004", "80808020", "feffffffffffffff7f"],
].map((hex) => Buffer.from(hex, "hex"));

export interface Mutations {
  /** What is inserted or written over the input, such as the keywords of a language. */
  readonly tokens?: readonly (string | Uint8Array)[];
  /** Nothing moves, which keeps the offsets in a binary format right, so that more of it is read. */
  readonly inPlace?: boolean;
}

/** A copy with a few changes. */
export function mutate(input: Uint8Array, random: Random, { tokens = EXTREME_NUMBERS, inPlace }: Mutations = {}) {
  let bytes = Buffer.from(input);
  const splice = (at: number, removed: number, added: Uint8Array = Buffer.alloc(0)) => {
    bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
  };
  for (let changes = 1 + random.below(1 + random.below(4)); changes > 0; changes--) {
    const [at, from] = [random.below(bytes.length), random.below(bytes.length)];
    const piece = Buffer.from(bytes.subarray(from, from + 1 + random.below(24)));
    const token = Buffer.from(random.pick(tokens));
    const overwriting = [
      () => (bytes[at] ^= 1 << random.below(8)),
      () => (bytes[at] += random.below(9) - 4),
      () => (bytes[at] = random.below(256)),
      () => token.copy(bytes, at),
      () => piece.copy(bytes, at),
    ];
    const moving = [
      () => splice(at, 0, token),
      () => splice(at, 1, token),
      () => splice(at, 0, piece),
      () => splice(at, 1 + random.below(1 + random.below(16))),
      () => (random.below(2) ? splice(at, Infinity) : splice(at, 0, Buffer.concat(Array(600).fill(token)))),
    ];
    random.pick(inPlace ? overwriting : [...overwriting, ...moving])();
  }
  return bytes;
}

/** The same for text. What is no longer UTF-8 becomes U+FFFD. */
export function mutateText(text: string, random: Random, tokens: readonly string[]): string {
  return mutate(Buffer.from(text), random, { tokens }).toString();
}
