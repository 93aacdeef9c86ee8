const PIECE_LENGTH = 2 ** 16;

/**
 * `text.replace`, for a global pattern of single UTF-16 units. V8 keeps every match on the heap until it has the result,
 * so a long text is taken in pieces.
 */
export function replaceCharacters(text: string, pattern: RegExp, replace: (character: string) => string): string {
  if (text.length <= PIECE_LENGTH) return text.replace(pattern, replace);
  let result = "";
  for (let at = 0; at < text.length; at += PIECE_LENGTH) {
    result += text.slice(at, at + PIECE_LENGTH).replace(pattern, replace);
  }
  return result;
}
