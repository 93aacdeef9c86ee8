/** Where the fields of a record batch's header lie. The records follow it, perhaps compressed. */
export const AT = {
  baseOffset: 0,
  /** Counts the bytes that follow it. */
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  /** Covers the bytes that follow it. */
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;

export const MAGIC = 2;

export const ATTRIBUTE = { codec: 7, logAppendTime: 8, transactional: 16, control: 32 } as const;

/** A name and a value. A message may have several of one name. */
export type Header = readonly [string, Uint8Array | null];
