import { escapeControls } from "../common/printable.js";
import { formatValue } from "../data/text/format.js";
import { isNumeric, isText, quoteName, typeName } from "../data/types.js";
import type { Call, ColumnRef, Expr, Literal } from "./expr.js";
import { valueOf } from "./literal.js";

export type ColumnNamer = (column: ColumnRef) => string;

const MAX_ITEMS = 20;
const MAX_LITERAL_LENGTH = 100;

const [NOT, PREDICATE, PREFIX, ATOM] = [3, 4, 7, 8];
const INFIX = new Map([
  ["OR", 1],
  ["AND", 2],
  ...["=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"].map((name) => [name, PREDICATE] as const),
  ...["+", "-", "||"].map((name) => [name, 5] as const),
  ...["*", "/", "%"].map((name) => [name, 6] as const),
]);

/** An expression as SQL for people to read, on one line. Long lists and literals are cut short. */
export function printExpr(expr: Expr, nameOf: ColumnNamer = ({ name }) => printName(name)): string {
  return printOperand(expr, 0, nameOf);
}

export function printName(name: string): string {
  return /^[\p{L}_$][\p{L}\d_$]*$/u.test(name) ? name : escapeControls(quoteName(name));
}

export function printList<T>(items: readonly T[], print: (item: T) => string, separator: string = ", "): string {
  const shown = items.slice(0, MAX_ITEMS).map((item) => print(item));
  return (items.length > MAX_ITEMS ? [...shown, `... ${items.length - MAX_ITEMS} more`] : shown).join(separator);
}

function printOperand(expr: Expr, precedence: number, nameOf: ColumnNamer): string {
  if (expr.kind === "column") return nameOf(expr);
  if (expr.kind === "literal") return printLiteral(expr);
  const [text, own] = printCall(expr, (arg, needed = 0) => printOperand(arg, needed, nameOf));
  return own < precedence ? `(${text})` : text;
}

function printCall(expr: Call, print: (arg: Expr, precedence?: number) => string): [text: string, precedence: number] {
  const { name, args } = expr;
  const infix = INFIX.get(name);
  if (infix !== undefined) {
    const rest = printList(args.slice(1), (arg) => print(arg, infix + 1), ` ${name} `);
    return [`${print(args[0], infix === PREDICATE ? infix + 1 : infix)} ${name} ${rest}`, infix];
  }
  switch (name) {
    case "NOT":
      return [`NOT ${print(args[0], NOT)}`, NOT];
    case "NEGATE":
      return [`-${print(args[0], ATOM)}`, PREFIX];
    case "IS NULL":
    case "IS TRUE":
    case "IS FALSE":
      return [`${print(args[0], PREDICATE + 1)} ${name}`, PREDICATE];
    case "IN":
      return [`${print(args[0], PREDICATE + 1)} IN (${printList(args.slice(1), print)})`, PREDICATE];
    case "LIKE":
    case "SIMILAR TO": {
      const [value, ...pattern] = args.map((arg) => print(arg, PREDICATE + 1));
      return [`${value} ${name} ${pattern.join(" ESCAPE ")}`, PREDICATE];
    }
    case "CASE": {
      const keyword = (index: number): string => (index % 2 ? "THEN" : index + 1 < args.length ? "WHEN" : "ELSE");
      return [
        `CASE ${printList([...args.keys()], (index) => `${keyword(index)} ${print(args[index])}`, " ")} END`,
        ATOM,
      ];
    }
    case "CAST":
    case "TRY_CAST":
      return [`${name}(${print(args[0])} AS ${escapeControls(typeName(expr.type))})`, ATOM];
    case "ARRAY":
    case "MAP":
      return [`${name}[${printList(args, print)}]`, ATOM];
    case "ITEM":
      return [`${print(args[0], ATOM)}[${print(args[1])}]`, ATOM];
    case "FIELD":
      return [`${print(args[0], ATOM)}.${printName((args[1] as Literal).json as string)}`, ATOM];
    default:
      return [`${name}(${printList(args, print)})`, ATOM];
  }
}

function printLiteral(expr: Literal): string {
  const { type } = expr;
  const value = valueOf(expr);
  if (value === null) return "NULL";
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  const whole = formatValue(value, type, "UTC");
  if (isNumeric(type)) return whole;
  const text = escapeControls(whole.length > MAX_LITERAL_LENGTH ? `${whole.slice(0, MAX_LITERAL_LENGTH)}...` : whole);
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return isText(type) ? quoted : `${type.kind.startsWith("INTERVAL") ? "INTERVAL" : type.kind} ${quoted}`;
}
