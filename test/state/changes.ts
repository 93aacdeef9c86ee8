/** A snapshot's key groups, each with its later changes appended. */
export function withChanges(stored: ReadonlyMap<number, Uint8Array>, changes: ReadonlyMap<number, Uint8Array>) {
  const joined = new Map(stored);
  for (const [group, bytes] of changes) joined.set(group, Uint8Array.from([...(stored.get(group) ?? []), ...bytes]));
  return joined;
}
