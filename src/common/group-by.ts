/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Entry>(entries: Iterable<Entry>, keyOf: (entry: Entry) => Key): Map<Key, Entry[]> {
  const groups = new Map<Key, Entry[]>();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (groups.get(key)?.push(entry) === undefined) groups.set(key, [entry]);
  }
  return groups;
}
