import type { BytesColumn } from "./batch.js";
import { BytesBuilder } from "./builders.js";
import { compareBytes } from "./compare.js";

/** Collects the entries of several dictionaries, each value once. */
export class DictionaryMerger {
  readonly entries = new BytesBuilder();
  private readonly positionByContent = new Map<string, number>();
  private positionsByDictionary = new WeakMap<BytesColumn, Int32Array>();

  /** Whether no dictionary has been added. */
  get isEmpty(): boolean {
    return this.positionByContent.size === 0;
  }

  /** Gives the position in `entries` for each of the dictionary's codes. */
  add(dictionary: BytesColumn): Int32Array {
    const positions = this.positionsByDictionary.get(dictionary) ?? this.enter(dictionary);
    this.positionsByDictionary.set(dictionary, positions);
    return positions;
  }

  /** Gives the entries, and starts afresh. */
  finish(): BytesColumn {
    this.positionByContent.clear();
    this.positionsByDictionary = new WeakMap();
    return this.entries.finish() as BytesColumn;
  }

  private enter({ bytes, offsets }: BytesColumn): Int32Array {
    const { entries, positionByContent } = this;
    const start = offsets[0];
    const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1", start, offsets.at(-1));
    return offsets.subarray(1).map((end, code) => {
      const content = all.slice(offsets[code] - start, end - start);
      const known = positionByContent.get(content);
      if (known !== undefined) return known;
      positionByContent.set(content, entries.length);
      entries.appendBytes(bytes, offsets[code], end);
      return entries.length - 1;
    });
  }
}

const knownRanks = new WeakMap<BytesColumn, Int32Array>();

/** For each code, a number that compares with the others as its entry does. */
export function rankDictionary(dictionary: BytesColumn): Int32Array {
  const ranks = knownRanks.get(dictionary) ?? rankEntries(dictionary);
  knownRanks.set(dictionary, ranks);
  return ranks;
}

function rankEntries({ bytes, offsets }: BytesColumn): Int32Array {
  const compare = (a: number, b: number): number =>
    compareBytes(bytes, offsets[a], offsets[a + 1], bytes, offsets[b], offsets[b + 1]);
  const ranks = new Int32Array(offsets.length - 1);
  const sorted = ranks.map((_, code) => code).sort(compare);
  for (let at = 1; at < sorted.length; at++) {
    ranks[sorted[at]] = compare(sorted[at - 1], sorted[at]) === 0 ? ranks[sorted[at - 1]] : at;
  }
  return ranks;
}
