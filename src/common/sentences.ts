/** With one full stop, so that another sentence can follow. */
export function asSentence(text: string): string {
  return text.replace(/\.?$/, ".");
}

/** Without its full stop, so that it can stand inside another sentence. */
export function asClause(text: string): string {
  return text.replace(/\.$/, "");
}
