/** Each row as one line of text, in which equal values look alike whichever engine gave them. */
export type Rows = readonly string[];

export type Answer = { readonly rows: Rows; readonly types?: readonly string[] } | { readonly error: string };

export const line = (cells: readonly string[]) => cells.join(" | ");

/** A number, a DATE as days or a TIMESTAMP as microseconds. A zero has no sign, since either may stand for a group. */
export function cell(value: unknown, scale = 0): string {
  if (value === null) return "NULL";
  if (typeof value === "string") return JSON.stringify(value);
  if (scale === 0) return String(value);
  const [sign, digits] = [
    String(value).startsWith("-") ? "-" : "",
    String(value)
      .replace("-", "")
      .padStart(scale + 1, "0"),
  ];
  return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`.replace(/\.?0*$/, "");
}

const MAX_SHOWN = 6;

/** How the rows differ, if they do. Repeats count. */
export function difference(actual: Rows, expected: Rows, isOrdered: boolean): string | undefined {
  const surplus = new Map<string, number>();
  for (const row of actual) surplus.set(row, (surplus.get(row) ?? 0) + 1);
  for (const row of expected) surplus.set(row, (surplus.get(row) ?? 0) - 1);
  const wrong = [...surplus].filter(([, count]) => count !== 0);
  if (wrong.length > 0) {
    const shown = (sign: number) => wrong.filter(([, count]) => Math.sign(count) === sign).slice(0, MAX_SHOWN);
    const lines = [...shown(1), ...shown(-1)].map(
      ([row, count]) => `${Math.abs(count)} ${count > 0 ? "too many" : "missing"}: ${row}`,
    );
    return [`Wrong rows: ${actual.length} given, ${expected.length} expected`, ...lines].join("\n");
  }
  const at = isOrdered ? actual.findIndex((row, index) => row !== expected[index]) : -1;
  return at < 0 ? undefined : `Wrong order: row ${at + 1} is ${actual[at]}, and should be ${expected[at]}`;
}
