/** Each byte of the text's UTF-8 as `%XX`, for a character that cannot stand in a folder's name. */
export function percentEncoded(text: string): string {
  return Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
}
