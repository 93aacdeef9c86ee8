import type { OptionKind } from "./option.js";

export interface ScheduleEntry {
  /** Since Monday at midnight. */
  readonly secondOfWeek: number;
  readonly parallelism: number;
  /** As the user wrote it. */
  readonly text: string;
}

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const ENTRY = /^(?:([a-z]{3})(?:-([a-z]{3}))?\s+)?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?\s*=\s*([1-9]\d{0,4})$/;

/** Gives one entry for each day that a written one covers, in the order of the week. */
export const schedule: OptionKind<readonly ScheduleEntry[]> = {
  expected: "times with their parallelism, such as '08:00 = 8; 20:00 = 2' or 'Mon-Fri 08:00 = 8; Sat 00:00 = 1'",
  parse(value) {
    const entries = value
      .split(";")
      .filter((text) => text.trim() !== "")
      .map((text) => parseEntry(text.trim()));
    if (entries.length === 0 || !entries.every((entry) => entry !== undefined)) return undefined;
    return entries.flat().sort((a, b) => a.secondOfWeek - b.secondOfWeek);
  },
};

function parseEntry(text: string): ScheduleEntry[] | undefined {
  const match: readonly (string | undefined)[] | null = ENTRY.exec(text.toLowerCase());
  if (match === null) return undefined;
  const [, firstDay, lastDay, hours, minutes, seconds = "0", parallelism] = match;
  const [first, last] = [firstDay ?? "mon", lastDay ?? firstDay ?? "sun"].map((day) => DAYS.indexOf(day));
  if (first < 0 || last < 0) return undefined;
  const secondOfDay = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, day) => ({
    secondOfWeek: ((first + day) % 7) * 86_400 + secondOfDay,
    parallelism: Number(parallelism),
    text,
  }));
}
