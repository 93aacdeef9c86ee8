/** How often `part` is in `text`. Unlike `split`, it makes nothing for each. */
export function occurrences(text: string, part: string): number {
  if (part === "") return text.length;
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}
