/** Guards against our own bugs. Bad input raises a `WeirError` instead. */
export function assert(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Error(`Internal error: ${expectation}`);
}

/** The entry for a key that must be present. */
export function required<Key, Entry>(map: ReadonlyMap<Key, Entry>, key: Key): Entry {
  const entry = map.get(key);
  if (entry === undefined) throw new Error(`Internal error: no entry for ${String(key)}`);
  return entry;
}
