/** What the kernels and their callers agree on. This file is compiled as AssemblyScript too. */

/** Vectors are loaded and stored whole, so a kernel may go this far past the end of a region. */
export const SLACK_BYTES = 64;

/** The field is NULL or missing. */
export const ABSENT = 0;
/** The bytes are the field's text. */
export const PLAIN = 1;
/** The format has to decode the bytes first: they hold escapes or a nested value. */
export const ENCODED = 2;
/** An `ENCODED` object whose members have cells of their own. */
export const SPLIT = 3;

/** How a column that is stored as numbers is spelled in text. */
export const AS_SCALED = 0;
export const AS_DOUBLE = 1;
export const AS_FLOAT = 2;
export const AS_BOOLEAN = 3;
export const AS_DATE = 4;
export const AS_TIMESTAMP = 5;
/** Text to be written, and text that has been written already. */
export const AS_TEXT = 6;
export const AS_VERBATIM = 7;

/** The keys of a JSON object are listed by their length, modulo this. */
export const KEY_LISTS = 32;

/** How many bytes later folding a CRC adds a word for the last time. */
export const CRC_REACH = 4 * 209;
