/** Rounded, and with commas. `toLocaleString` would start ICU, which takes a tenth of a short script's time. */
export function withCommas(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${withCommas(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}
