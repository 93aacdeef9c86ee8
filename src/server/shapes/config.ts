import type { Settings } from "../../options/option.js";
import { conceal } from "../../options/variables.js";
import { maskedValue } from "../../sql/catalog/secrets.js";

/** Options as Flink lists them, with secrets hidden. */
export function configEntries(settings: Settings): { key: string; value: string }[] {
  return Object.keys(settings)
    .sort()
    .map((key) => ({ key, value: maskedValue(key, conceal(settings[key])) }));
}
