import {
  BOOLEAN,
  BYTES,
  DATE,
  DOUBLE,
  INT,
  INTERVAL_DAY_TIME,
  isBinary,
  isInteger,
  isNumeric,
  isText,
  isTimestamp,
  NULL,
  arrayOf,
  mapOf,
  type SqlType,
  STRING,
  timestamp,
} from "../data/types.js";
import type { Argument } from "./definition.js";

/** What a function takes in one position. */
export interface Parameter {
  /** For error messages. */
  readonly label: string;
  /** The type that the argument is cast to, or `undefined` if it does not fit. */
  accept(arg: Argument): SqlType | undefined;
  /** Exactly once, unless this says otherwise. Only the last parameters may be optional or repeated. */
  readonly occurs?: "optional" | "repeated";
  /** Stands for syntax rather than for a value that the user passed. */
  readonly hidden?: boolean;
  /** The implementation wants a `number` even for a huge BIGINT. */
  readonly approximate?: boolean;
}

export const optional = (parameter: Parameter): Parameter => ({ ...parameter, occurs: "optional" });

/** Any number of times, none included. */
export const repeated = (parameter: Parameter): Parameter => ({ ...parameter, occurs: "repeated" });

/** Takes the types that pass `test` as they are. A bare NULL becomes `typical`. */
function family(label: string, test: (type: SqlType) => boolean, typical: SqlType): Parameter {
  return { label, accept: ({ type }) => (type.kind === "NULL" ? typical : test(type) ? type : undefined) };
}

function ofKind(label: string, typical: SqlType): Parameter {
  return family(label, (type) => type.kind === typical.kind, typical);
}

export function castTo(target: SqlType, parameter: Parameter): Parameter {
  return { ...parameter, accept: (arg) => parameter.accept(arg) && target };
}

/** A literal, because the result's type or the way to compute it depends on the value. */
export function constant(parameter: Parameter): Parameter {
  return {
    ...parameter,
    label: `constant ${parameter.label}`,
    accept: (arg) => (arg.constant === undefined ? undefined : parameter.accept(arg)),
  };
}

export function isDateOrTime(type: SqlType): boolean {
  return type.kind === "DATE" || type.kind === "TIME" || isTimestamp(type);
}

export function isInterval({ kind }: SqlType): boolean {
  return kind === "INTERVAL_DAY_TIME" || kind === "INTERVAL_YEAR_MONTH";
}

export const anything = family("value", () => true, NULL);
export const condition = ofKind("boolean", BOOLEAN);
export const text = family("text", isText, STRING);
export const bytes = family("bytes", isBinary, BYTES);
export const textOrBytes = family("text or bytes", (type) => isText(type) || isBinary(type), STRING);
export const integer = family("integer", isInteger, INT);
export const number = family("number", isNumeric, INT);
export const double = castTo(DOUBLE, number);
export const array = ofKind("array", arrayOf(NULL));
export const map = ofKind("map", mapOf(NULL, NULL));
export const multiset = ofKind("multiset", { kind: "MULTISET", element: NULL });
export const date = ofKind("date", DATE);
export const anyTimestamp = family("timestamp", isTimestamp, timestamp(3));
export const dateOrTime = family("datetime", isDateOrTime, timestamp(3));
export const interval = family("interval", isInterval, INTERVAL_DAY_TIME);
export const timeOrInterval = family(
  "datetime or interval",
  (type) => isDateOrTime(type) || isInterval(type),
  timestamp(3),
);

/** A position, a length or the like. */
export const count: Parameter = { ...integer, approximate: true };

export const keyword: Parameter = { ...constant(text), hidden: true };

/** A NULL that is only there for its type. */
export const typeWitness: Parameter = { ...anything, hidden: true };
