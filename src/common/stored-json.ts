/** The fields of a stored JSON object. Anything else has none, and so fails its reader's checks. */
export function parseObject(text: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}

export function tooNew(place: string, version: number, latest: number): string {
  return `${place} has version ${version}, and this Weir reads up to ${latest}. Upgrade Weir.`;
}
