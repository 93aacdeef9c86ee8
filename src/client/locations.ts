import type { Option, Settings } from "../options/option.js";
import { parseLocation } from "../runtime/storage/location.js";

/** Makes the relative paths in these options start at `directory`, for a reader that works in another. */
export function withLocations(
  settings: Settings,
  options: readonly Option<string | undefined>[],
  directory: string,
): Settings {
  const resolved = options
    .filter(({ key }) => Object.hasOwn(settings, key))
    .map(({ key }) => [key, parseLocation(settings[key], `Option '${key}'`, directory)] as const);
  return { ...settings, ...Object.fromEntries(resolved) };
}
