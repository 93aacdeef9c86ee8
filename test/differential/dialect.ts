/**
 * Every difference between the dialects. Queries are written in Weir's, which is Flink's, and DuckDB is told how to
 * compute the same. Nothing is forgiven afterwards, except the sign of a zero.
 */
import { somePart, type Term } from "./generate/term.js";
import { isExact, type Type } from "./generate/types.js";

/** NULL sorts lowest, and `/` of integers truncates. */
export const DUCKDB_SETTINGS = { default_null_order: "NULLS_FIRST_ON_ASC_LAST_ON_DESC", integer_division: "true" };

/**
 * DuckDB has no match for some calls. In a correlated subquery, it loses the row that the grouping set `()` gives for
 * no input. Such queries, and those that `holdsForSome` would change, are judged by Weir without its optimiser.
 */
export const isTranslatable = (term: Term) =>
  !somePart(term, (part) => ["own", "correlated grouping sets"].includes(part.operation!) || movesAggregate(part));

/** An aggregate that reads no column belongs to the innermost query, so it cannot be moved into another. */
function movesAggregate({ operation, parts }: Term): boolean {
  const isMoved = operation === "pair in" || (operation === "quantified" && parts[0].type!.family === "floating");
  const readsNoColumn = (part: Term) =>
    part.operation === "aggregate" && !somePart(part, (each) => each.operation === "column");
  return isMoved && parts.slice(0, 2).some((value) => somePart(value, readsNoColumn));
}

export function toDuckDb(term: Term): string {
  const parts = term.parts.map(toDuckDb);
  const types = term.parts.map(({ type }) => type!);
  const written = term.print(parts);
  return TRANSLATIONS[term.operation ?? ""]?.(parts, { type: term.type!, types, written, term }) ?? written;
}

/** Gives `undefined` where the text means the same to both. */
type Translation = (
  parts: string[],
  about: { type: Type; types: Type[]; written: string; term: Term },
) => string | undefined;

/** DuckDB's TIMESTAMP(3) is another type than its TIMESTAMP, with fewer functions. */
const withTypeNames = (text: string) => text.replaceAll(/TIMESTAMP\(\d\)/g, "TIMESTAMP");
const as = (value: string, type: Type) => `CAST(${value} AS ${withTypeNames(type.name)})`;
const huge = (value: string) => `CAST(${value} AS HUGEINT)`;

/** Integers wrap around, where DuckDB fails. */
function wrapped(value: string, type: Type): string {
  const half = 2n ** BigInt(type.bits! - 1);
  return as(`((${huge(value)} + ${half}) & ${2n * half - 1n}) - ${half}`, type);
}

/** DuckDB divides decimals as doubles, so Flink's exact quotient is worked out on the digits. */
function quotient([a, b]: string[], [aScale, bScale]: number[], type: Type): string {
  const digits = (value: string) => huge(`replace(CAST(${value} AS VARCHAR), '.', '')`);
  const doubled = `(${digits(a)} * ${huge(`'2${"0".repeat(type.scale! - aScale + bScale)}'`)} // NULLIF(${digits(b)}, 0))`;
  const rounded = `(${doubled} + sign(${doubled})) // 2`;
  return as(`CAST(${rounded} AS DECIMAL(38, 0)) * 0.${"1".padStart(type.scale!, "0")}`, type);
}

const arithmetic =
  (operator: string): Translation =>
  ([a, b], { type, types }) => {
    if (!isExact(type)) return undefined;
    // Weir's text guards each divisor. DuckDB may evaluate what a guard excludes.
    const right = operator === "/" || operator === "%" ? `NULLIF(${b}, 0)` : b;
    if (type.family === "integer") return wrapped(`${huge(a)} ${operator} ${right}`, type);
    if (operator === "/")
      return quotient(
        [a, b],
        types.map(({ scale }) => scale!),
        type,
      );
    return as(
      `CAST(${a} AS DECIMAL(38, ${operator === "*" ? types[0].scale : type.scale})) ${operator} ${right}`,
      type,
    );
  };

/** NaN is neither equal to, below nor above anything. To DuckDB it is the greatest number. */
function compared(a: string, operator: string, b: string): string {
  if (operator === "<>") return `(NOT ${compared(a, "=", b)})`;
  return `(${a} ${operator} ${b} AND CAST(isnan(${a}) AS INT) + CAST(isnan(${b}) AS INT) = 0)`;
}

const ifFloating =
  (translate: Translation): Translation =>
  (parts, about) =>
    about.types[0].family === "floating" ? translate(parts, about) : undefined;

/** The three-valued OR of `test` over the rows of a query, whose columns are `c0` and so on. It may read `values`. */
function holdsForSome(test: string, values: string, query: string): string {
  const weight = `CASE ${test} WHEN TRUE THEN 3 WHEN FALSE THEN 1 ELSE 2 END`;
  return `[FALSE, NULL, TRUE][(SELECT coalesce(max(${weight}), 1) FROM (SELECT ${values}) AS v, (${query}) AS q)]`;
}

const quantified: Translation = ([value, first, second, query]) => {
  const [operator, isAll] = second === "IN" ? [first === "" ? "=" : "<>", first !== ""] : [first, second === "ALL"];
  const not = isAll ? "NOT " : "";
  return `(${not}${holdsForSome(`(${not}${compared("v.x", operator, "q.c0")})`, `${value} AS x`, query)})`;
};

/** DuckDB compares rows as whole values, in which NULL equals NULL. */
const pairIn: Translation = ([x, y, not, query], { types }) => {
  const tests = ["v.x", "v.y"].map((value, at) =>
    types[at].family === "floating" ? compared(value, "=", `q.c${at}`) : `${value} = q.c${at}`,
  );
  return `(${not}${holdsForSome(`(${tests.join(" AND ")})`, `${x} AS x, ${y} AS y`, query)})`;
};

const casting: Translation = ([value], { type, types: [from] }) => {
  if (type.family === "text" && from.family === "boolean") return `upper(${as(value, type)})`;
  if (type.family === "text" && from.family === "timestamp") return `strftime(${value}, '%Y-%m-%d %H:%M:%S.%g')`;
  if (type.family === "timestamp" && type.precision === 3) return `date_trunc('millisecond', ${as(value, type)})`;
  // DuckDB rounds a DECIMAL twice on its way to a DOUBLE.
  if (type.family === "floating" && from.family === "decimal") return as(`CAST(${value} AS VARCHAR)`, type);
  if (type.family === "decimal") return `TRY_CAST(CAST(${value} AS VARCHAR) AS ${type.name})`;
  if (type.family !== "integer" || from.family === "boolean") return as(value, type);
  if (from.family === "text") return `TRY_CAST(${value} AS ${type.name})`;
  if (from.family !== "floating") return wrapped(`trunc(${value})`, type);
  const limit = type.bits === 64 ? 2n ** 63n : 2n ** 31n;
  const saturated = `WHEN ${value} >= ${limit} THEN ${limit - 1n} WHEN ${value} < -${limit} THEN -${limit}`;
  return wrapped(`CASE WHEN isnan(${value}) THEN 0 ${saturated} ELSE ${huge(`trunc(${value})`)} END`, type);
};

const aggregate: Translation = ([name, distinct, value, filter, over], { type, types, written }) => {
  const of = (other: string) => `${other}(${distinct}${value})${filter}${over}`;
  if (name === "SUM" && type.family === "integer") return wrapped(written, type);
  if (name !== "AVG" || type.family === "floating") return undefined;
  if (type.family === "decimal") return quotient([of("SUM"), of("COUNT")], [types[2].scale!, 0], type);
  return as(
    `${wrapped(of("SUM"), { name: "BIGINT", family: "integer", bits: 64 })} // NULLIF(${of("COUNT")}, 0)`,
    type,
  );
};

/** DuckDB skips NULL arguments. */
const nullIfAnyIs: Translation = (parts, { type, written }) =>
  `CASE WHEN ${parts.map((part) => `${part} IS NOT NULL`).join(" AND ")} THEN ${as(written, type)} END`;

const windowStart = (time: string, seconds: number | string) =>
  `time_bucket(INTERVAL ${seconds} SECOND, ${time}, TIMESTAMP '1970-01-01 00:00:00')`;

/** Tries three windows for each row, as many as the generator's can overlap. */
const windows = (table: string, start: string, end: string) =>
  `(SELECT * FROM (SELECT t.*, ${start} AS window_start, ${end} AS window_end FROM ${table} AS t, range(3) AS steps (step)) WHERE ts < window_end)`;

const TRANSLATIONS: Record<string, Translation> = {
  columns: (_, { written }) => withTypeNames(written),
  watermark: () => "",
  literal: ([value], { type }) => as(value, type),

  ...Object.fromEntries(["+", "-", "*", "/", "%"].map((operator) => [operator, arithmetic(operator)])),
  NEGATE: ([value], { type }) => (type.family === "integer" ? wrapped(`- ${huge(value)}`, type) : undefined),
  ABS: ([value], { type }) => (type.family === "integer" ? wrapped(`abs(${huge(value)})`, type) : undefined),
  SIGN: (_, { type, written }) => as(written, type),
  CAST: casting,

  ...Object.fromEntries(
    ["=", "<>", "<", "<=", ">", ">="].map((operator) => [operator, ifFloating(([a, b]) => compared(a, operator, b))]),
  ),
  BETWEEN: ifFloating(
    ([value, not, low, high]) => `(${not}(${compared(value, ">=", low)} AND ${compared(value, "<=", high)}))`,
  ),
  IN: ifFloating(
    ([value, not], { term }) =>
      `(${not}(${term.parts[2].parts.map((each) => compared(value, "=", toDuckDb(each))).join(" OR ")}))`,
  ),
  NULLIF: ifFloating(([a, b]) => `CASE WHEN ${compared(a, "=", b)} THEN NULL ELSE ${a} END`),
  quantified: ifFloating(quantified),
  "pair in": pairIn,

  GREATEST: nullIfAnyIs,
  LEAST: nullIfAnyIs,
  CONCAT: nullIfAnyIs,
  UPPER: ([text]) => `upper(replace(${text}, 'ß', 'SS'))`,
  STARTSWITH: ([text, part]) => `starts_with(${text}, ${part})`,
  ENDSWITH: ([text, part]) => `ends_with(${text}, ${part})`,
  POSITION: ([part, text]) => `CAST(strpos(${text}, ${part}) AS INT)`,
  CHAR_LENGTH: (_, { type, written }) => as(written, type),

  TIMESTAMPADD: ([unit, count, time], { type }) => as(`${time} + INTERVAL (${count}) ${unit}`, type),
  TIMESTAMPDIFF: ([unit, from, to], { type }) => as(`date_sub('${unit}', ${from}, ${to})`, type),
  "FLOOR TO": ([time, unit], { type }) => as(`date_trunc('${unit}', ${time})`, type),

  aggregate,
  // With it, DuckDB loses the row that a correlated aggregate gives for no input.
  "distinct of one row": () => "",
  "first or last": ([name, value, over]) => `${name}(${value} IGNORE NULLS)${over}`,

  "group window": ([, time, size]) => windowStart(time, size),
  TUMBLE: ([table, , size]) =>
    `(SELECT *, ${windowStart("ts", size)} AS window_start, window_start + INTERVAL ${size} SECOND AS window_end FROM ${table})`,
  HOP: ([table, , slide, size]) =>
    windows(
      table,
      `${windowStart("ts", slide)} - INTERVAL (step * ${slide}) SECOND`,
      `window_start + INTERVAL ${size} SECOND`,
    ),
  CUMULATE: ([table, , step, size]) =>
    windows(table, windowStart("ts", size), `window_start + INTERVAL ((step + 1) * ${step}) SECOND`),
  SESSION: ([table, key, gap]) => {
    const inOrder = `OVER (PARTITION BY ${key} ORDER BY ts)`;
    const starts = `SELECT *, coalesce(ts > lag(ts) ${inOrder} + INTERVAL ${gap} SECOND, TRUE) AS starts FROM ${table}`;
    const numbered = `SELECT *, count_if(starts) ${inOrder} AS session FROM (${starts})`;
    const whole = `OVER (PARTITION BY ${key}, session)`;
    return `(SELECT *, min(ts) ${whole} AS window_start, max(ts) ${whole} + INTERVAL ${gap} SECOND AS window_end FROM (${numbered}))`;
  },
};
