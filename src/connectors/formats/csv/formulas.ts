const FORMULA = /^(?:[\t\r]|\s*[-=+@])/;

/** Puts an apostrophe before text that a spreadsheet would run as a formula. Not for numbers, whose sign is harmless. */
export function escapeFormula(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text;
}
