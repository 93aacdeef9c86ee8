import { isExactNumeric, isFloating, isNumeric, isText, isTimestamp, type SqlType } from "../data/types.js";
import type { Call, Expr } from "./expr.js";
import { constantOf } from "./literal.js";
import { somePart } from "./walk.js";

/** Functions that have a result for all arguments. Any other is assumed to fail for some. */
const TOTAL = new Set([
  ...["AND", "OR", "NOT", "=", "<>", "<", "<=", ">", ">=", "IN", "IS NOT DISTINCT FROM"],
  ...["IS NULL", "IS TRUE", "IS FALSE", "CASE", "COALESCE", "IF", "IFNULL", "NULLIF", "GREATEST", "LEAST"],
  ...["+", "-", "*", "NEGATE", "ABS", "SIGN", "FLOOR", "CEIL", "TRY_CAST", "$FINISH_SUM", "$FINISH_AVG"],
  ...["||", "CONCAT", "UPPER", "LOWER", "TRIM", "LTRIM", "RTRIM", "SUBSTRING", "LEFT", "RIGHT", "CHAR_LENGTH"],
  ...["POSITION", "STARTSWITH", "ENDSWITH", "EXTRACT", "YEAR", "QUARTER", "MONTH", "DAYOFMONTH", "HOUR"],
  ...["ROW", "ARRAY", "FIELD", "CARDINALITY", "ARRAY_CONTAINS"],
]);

/**
 * Whether an expression may be evaluated on any row and any number of times: it never fails and is not volatile.
 * Only such expressions can be moved ahead of the conditions that guard them.
 */
export function isSafe(expr: Expr): boolean {
  return !somePart(expr, (part) => part.kind === "call" && !isTotal(part));
}

function isTotal({ name, args, type }: Call): boolean {
  switch (name) {
    case "/":
    case "%":
      return isFloating(type) || (constantOf(args[1]) ?? 0) !== 0;
    case "LIKE":
    case "SIMILAR TO":
    case "REGEXP":
      return args.slice(1).every((arg) => arg.kind === "literal");
    case "CAST":
      return alwaysCasts(args[0].type, type);
    default:
      return TOTAL.has(name);
  }
}

function alwaysCasts(from: SqlType, to: SqlType): boolean {
  if (isText(to)) return to.kind === "VARCHAR";
  if (isNumeric(to)) return isExactNumeric(from) || (isFloating(from) && to.kind !== "DECIMAL");
  return [from, to].every((type) => type.kind === "DATE" || isTimestamp(type));
}
