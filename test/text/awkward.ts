/** Texts that would do something if they were ever taken for code, a path, a pattern or a property of every object. */
export const AWKWARD = [
  ...["it's", 'say "hi"', "`tick`", "${globalThis.leaked = 1}", "*/ throw 1; /*", "'); throw 1; ('", "back\\", "$& $1"],
  ...["two\nlines", "line\u2028separator", "\x1b[2J\x1b]0;title\x07", "nul\0byte", " spaced ", "-- ;", "😀"],
  ...["__proto__", "constructor", "toString", "hasOwnProperty", "then", "length", "7"],
  ...["../../up", "..", ".", "/rooted", "a=b/c", "%2F", "[a]*?{b,c}", ".hidden"],
];

export const name = (text: string) => `\`${text.replaceAll("`", "``")}\``;
export const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
export const each = (part: (text: string, index: number) => string, separator = ", ") =>
  AWKWARD.map(part).join(separator);

/** One row, in which each text is both the name of a column and its value. */
export const ROW_QUERY = `SELECT ${each((text) => `CAST(${literal(text)} AS STRING) AS ${name(text)}`)}`;
export const COLUMNS = each((text) => `${name(text)} STRING`);
export const ROW = Object.fromEntries(AWKWARD.map((text) => [text, text]));

/** A row for each text, in the column `s`. */
export const VALUES_QUERY = `SELECT CAST(s AS STRING) AS s, n FROM (VALUES ${each((text, n) => `(${literal(text)}, ${n})`)}) AS v (s, n)`;

/** Equality matchers give `constructor` and `__proto__` a meaning, so objects are compared by their own entries. */
export const entriesOf = (object: unknown) => Object.entries(object as object).sort(([a], [b]) => (a < b ? -1 : 1));
export const ENTRIES = entriesOf(ROW);
