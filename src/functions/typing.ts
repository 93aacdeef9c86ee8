import { SqlError } from "../common/errors.js";
import { isText, type SqlType, typeName } from "../data/types.js";
import { commonType } from "./coercion.js";
import type { Argument, Signature } from "./definition.js";
import type { Parameter } from "./parameters.js";

/**
 * Types a call whose arguments fit the parameters one by one. A rule that gives a whole signature can also tie the
 * parameters to each other, and one that gives `undefined` refuses the call.
 */
export type Returns =
  SqlType | ((types: readonly SqlType[], args: readonly Argument[]) => SqlType | Signature | undefined);

/** One way to call a function. */
export interface Shape {
  readonly takes: readonly Parameter[];
  readonly returns: Returns;
}

export interface Naming {
  readonly name: string;
  /** How users write a call, where that is not `NAME(parameters)`. */
  readonly usage?: string;
}

export const likeFirst = ([first]: readonly SqlType[]): SqlType => first;

/** All arguments and the result share one type. */
export function allAlike(types: readonly SqlType[]): Signature | undefined {
  const result = commonType(types);
  return result && { parameters: types.map(() => result), result };
}

/** `wanted`, unless the cast to it would change only a declared length. */
export function looselyAs(wanted: SqlType, type: SqlType): SqlType {
  return isText(wanted) && isText(type) ? type : wanted;
}

export function parameterAt(takes: readonly Parameter[], index: number): Parameter | undefined {
  return takes[index] ?? (takes.at(-1)?.occurs === "repeated" ? takes.at(-1) : undefined);
}

/** The types that the arguments are cast to, if each fits its parameter. */
export function accepted(takes: readonly Parameter[], args: readonly Argument[]): SqlType[] | undefined {
  if (args.length < takes.length && takes[args.length].occurs === undefined) return undefined;
  const types = args.map((arg, index) => parameterAt(takes, index)?.accept(arg));
  return types.every((type) => type !== undefined) ? types : undefined;
}

function match({ takes, returns }: Shape, args: readonly Argument[]): Signature | undefined {
  const parameters = accepted(takes, args);
  if (!parameters) return undefined;
  const typed = typeof returns === "function" ? returns(parameters, args) : returns;
  return typed && "kind" in typed ? { parameters, result: typed } : typed;
}

/** Types a call by the first shape that fits. */
export function resolver(naming: Naming, shapes: readonly Shape[]): (args: readonly Argument[]) => Signature {
  return (args) => {
    for (const shape of shapes) {
      const signature = match(shape, args);
      if (signature) return signature;
    }
    throw mismatch(naming, shapes, args);
  };
}

const MAX_TYPES_SHOWN = 8;

function mismatch({ name, usage }: Naming, shapes: readonly Shape[], args: readonly Argument[]): SqlError {
  const all = args.filter((_, at) => !parameterAt(shapes[0].takes, at)?.hidden).map(({ type }) => typeName(type));
  const shown = all.length > MAX_TYPES_SHOWN ? [...new Set(all)].slice(0, MAX_TYPES_SHOWN).concat("…") : all;
  const expected = usage ?? [...new Set(shapes.map(({ takes }) => `${name}(${describe(takes)})`))].join(" or ");
  return new SqlError(`Cannot apply ${spokenName(name)} to (${shown.join(", ")}). Expected ${expected}.`);
}

const SPOKEN_NAMES = new Map([
  ["$FLOOR_TO", "FLOOR"],
  ["$CEIL_TO", "CEIL"],
  ["NEGATE", "'-'"],
  ["ITEM", "'[]'"],
  ["FIELD", "'.'"],
]);

function spokenName(name: string): string {
  return SPOKEN_NAMES.get(name) ?? (/\w/.test(name) ? name : `'${name}'`);
}

function describe(takes: readonly Parameter[]): string {
  const parts = takes
    .filter((parameter) => !parameter.hidden)
    .map(({ label, occurs }, index) => {
      const part = index === 0 ? label : `, ${label}`;
      return occurs === undefined ? part : `[${part}]${occurs === "repeated" ? "..." : ""}`;
    });
  return parts.join("");
}
