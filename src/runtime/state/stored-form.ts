/** What the stored form's writers agree on. This file is compiled as AssemblyScript too. */

/** The first byte of a number says what follows. Each value has one form. */
export const NULL_TAG = 0;
export const INT32_TAG = 1;
export const DOUBLE_TAG = 2;
export const BIGINT_TAG = 3;
export const ZERO_TAG = 4;

export const NAN_HIGH_WORD = 0x7ff80000;

/** The forms in which a column is given to an encoder. */
export const INTEGERS = 0;
export const DOUBLES = 1;
export const BYTES = 2;
export const CODES = 3;
export const OTHER = 4;
