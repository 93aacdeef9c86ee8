/** Finds how a file spells numbers and dates. One column that can be read in only one way settles it for the others. */
import { SqlError } from "../../../common/errors.js";
import { quoteName } from "../../../data/types.js";
import type { Settings } from "../../../options/option.js";
import type { Warnings } from "../format.js";
import { hint } from "../text/file-text-options.js";
import { type DateOrder, type DecimalSeparator, plainNumber } from "../text/local-spellings.js";
import { shown } from "../text/text-error.js";
import { type ColumnGuess, ORDERS, SEPARATORS } from "./column-guess.js";
import { DATE_ORDER, DECIMAL_SEPARATOR, DELIMITER, TEXT_COLUMNS } from "./csv-options.js";

export interface GuessedColumn {
  readonly name: string;
  readonly guess: ColumnGuess;
}

const ORDER_NAMES: Record<DateOrder, string> = { DMY: "day first", MDY: "month first", YMD: "year first" };

export function findSeparator(
  columns: readonly GuessedColumn[],
  options: Settings,
  context: Warnings,
): DecimalSeparator | undefined {
  if (Object.hasOwn(options, DECIMAL_SEPARATOR.key)) return DECIMAL_SEPARATOR.read(options);
  const delimiter = String.fromCharCode(DELIMITER.read(options));
  const numeric = columns.filter(({ guess }) => guess.example !== undefined && guess.fitting(SEPARATORS).length > 0);
  const only = (separator: DecimalSeparator): GuessedColumn[] =>
    numeric.filter(({ guess }) => guess.fitting(SEPARATORS).join() === separator);
  const either = (mark: string): GuessedColumn | undefined =>
    numeric.find(({ guess }) => guess.fitting(SEPARATORS).length > 1 && guess.example!.text.includes(mark));
  // 192.168.100.200 is no evidence of a decimal comma.
  const comma = only(",").find(({ guess }) => delimiter === ";" || guess.sawComma);
  const point = only(".").at(0);
  // Where the columns disagree, or commas may as well make lists, 1.234 can be either.
  const doubtful = (comma && point) || (comma && delimiter === ",") ? (either(".") ?? either(",")) : undefined;
  if (doubtful !== undefined) throw ambiguousNumber(doubtful);
  if (comma !== undefined && (point === undefined || delimiter === ";")) {
    if (delimiter === ",") context.warn(`${subject(comma)} is taken to have a decimal comma. ${keepAsText(comma)}`);
    return ",";
  }
  if (point !== undefined) return ".";
  const open = either(",") ?? (delimiter === ";" ? either(".") : undefined);
  if (open !== undefined) throw ambiguousNumber(open);
  if (!numeric.some(({ guess }) => guess.fitting(SEPARATORS).includes("."))) return undefined;
  return delimiter === ";" ? "," : ".";
}

export function findOrder(
  columns: readonly GuessedColumn[],
  options: Settings,
  context: Warnings,
): DateOrder | undefined {
  if (Object.hasOwn(options, DATE_ORDER.key)) return DATE_ORDER.read(options);
  const dated = columns.filter(({ guess }) => guess.example !== undefined && guess.fitting(ORDERS).length > 0);
  if (dated.length === 0) return undefined;
  const possible = ORDERS.filter((order) => dated.every(({ guess }) => guess.fitting(ORDERS).includes(order)));
  if (possible.length === 1) return possible[0];
  if (possible.includes("DMY") && dated.every(({ guess }) => /^\d+\.\d+\.\d{4}/.test(guess.example!.text))) {
    context.warn(
      `${subject(dated[0])} is read day first, as its points suggest. If not, add ${hint(DATE_ORDER, "MDY")}.`,
    );
    return "DMY";
  }
  const orders = possible.length > 0 ? possible : ORDERS.slice(0, 2);
  const problem =
    possible.length > 0
      ? `can be read ${orders.map((order) => ORDER_NAMES[order]).join(" or ")}`
      : "has day and month in another order than a later column";
  const others = orders.slice(1).map((order) => `'${order}' for ${ORDER_NAMES[order]}`);
  throw new SqlError(
    `${subject(dated[0])} ${problem}. After the file's name, add ${hint(DATE_ORDER, orders[0])} for ` +
      `${ORDER_NAMES[orders[0]]}, or ${others.join(", or ")}. ${keepAsText(dated[0])}`,
  );
}

function ambiguousNumber(column: GuessedColumn): SqlError {
  const [point, comma] = SEPARATORS.map((separator) => plainNumber(column.guess.example!.text, separator));
  return new SqlError(
    `${subject(column)} can be ${point} or ${comma}. After the file's name, add ${hint(DECIMAL_SEPARATOR, ".")} for ` +
      `${point}, or ',' for ${comma}. ${keepAsText(column)}`,
  );
}

export function subject({ name, guess }: GuessedColumn, cell = guess.example!): string {
  return `${cell.place()}: ${shown(cell.text)} in column ${quoteName(name)}`;
}

function keepAsText({ name }: GuessedColumn): string {
  return `'${TEXT_COLUMNS.key}' = ${shown(name)} keeps the column as text.`;
}
