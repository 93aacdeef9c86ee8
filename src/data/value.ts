/**
 * One SQL value outside a column. Its meaning depends on its type:
 *
 * | Type                       | Value                                                           |
 * | -------------------------- | --------------------------------------------------------------- |
 * | BOOLEAN                    | `boolean`                                                       |
 * | TINYINT to BIGINT          | `Exact`                                                         |
 * | DECIMAL(p, s)              | `Exact`, the value times 10^s                                   |
 * | FLOAT, DOUBLE              | `number`; a FLOAT is already rounded by `Math.fround`           |
 * | CHAR, VARCHAR              | `string`                                                        |
 * | BINARY, VARBINARY          | `Uint8Array`                                                    |
 * | DATE                       | days since 1970-01-01                                           |
 * | TIME                       | milliseconds since midnight                                     |
 * | TIMESTAMP, TIMESTAMP_LTZ   | `Exact` ticks since 1970-01-01 00:00:00 (UTC); see `ticksPerMs` |
 * | INTERVAL_YEAR_MONTH        | months                                                          |
 * | INTERVAL_DAY_TIME          | milliseconds                                                    |
 * | ARRAY, ROW                 | an array of the items or fields                                 |
 * | MAP                        | an array of `[key, value]`, with distinct keys                  |
 * | MULTISET                   | an array of `[element, count]`                                  |
 */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[];
