export const UNKNOWN = "–";

type Figure = number | null | undefined;

const known =
  (format: (value: number) => string) =>
  (value: Figure): string =>
    value === null || value === undefined ? UNKNOWN : format(value);

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = known((value) => Math.round(value).toLocaleString("en"));
export const compact = known((value) => COMPACT.format(value));
export const rate = known((value) => `${COMPACT.format(value)}/s`);
export const percent = known((share) => `${Math.round(share * 100)}%`);

export const bytes = known((value) => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return power === 0 ? `${Math.round(value)} B` : `${(value / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB`;
});

export const duration = known((ms) => {
  if (Math.round(ms) < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.floor(ms / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount > 0);
  return shown.map((part) => part.join(" ")).join(" ");
});

const two = (value: number): string => String(value).padStart(2, "0");

/** These are in the browser's zone. */
export const clock = known((ms) => new Date(ms).toTimeString().slice(0, 8));

export const day = known((ms) => {
  const date = new Date(ms);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
});

export const time = known((ms) => (day(ms) === day(Date.now()) ? clock(ms) : `${day(ms)} ${clock(ms)}`));

export function counted(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `IN_PROGRESS` becomes `In progress`. */
export function stateName(state: string): string {
  return capitalised(state.toLowerCase().replaceAll("_", " "));
}
