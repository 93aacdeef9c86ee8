import { type Field, isBinary, isNumeric, isText, isTimestamp, type SqlType, storageOf } from "../../data/types.js";
import { durationMs, flag, integer, oneOf, real, text } from "../../options/kinds.js";
import { option, type Option, type Settings, unsetOption } from "../../options/option.js";

export const ROWS_PER_SECOND = option("rows-per-second", integer(1), "10000", "How fast all tasks together make rows.");
export const NUMBER_OF_ROWS = unsetOption("number-of-rows", integer(0), "How many rows there are.");

/** A field's name is its path, such as `tags.element`. */
const keyOf = ({ name }: Field, suffix: string): string => `fields.${name}.${suffix}`;

export const kindOf = (field: Field): Option<"random" | "sequence"> =>
  option(keyOf(field, "kind"), oneOf("random", "sequence"), "random", "How the values are made.");
export const nullRateOf = (field: Field): Option<number> =>
  option(keyOf(field, "null-rate"), real(0, 1), "0", "The share of values that are NULL.");
export const maxPastOf = (field: Field): Option<number> =>
  option(keyOf(field, "max-past"), durationMs, "0 ms", "How far back a timestamp may lie.");
export const varLengthOf = (field: Field): Option<boolean> =>
  option(keyOf(field, "var-len"), flag, "false", "Lengths vary from 1 up to the length.");
export const lengthOf = (field: Field): Option<number | undefined> =>
  unsetOption(keyOf(field, "length"), integer(0), "How many characters, bytes or items a value has.");
export const boundOf = (field: Field, bound: "min" | "max" | "start" | "end"): Option<string | undefined> =>
  unsetOption(keyOf(field, bound), text, "A limit of the values, which is one of them.");

/** The fields directly inside a field. */
export function partsOf({ name, type }: Field): Field[] {
  const part = (suffix: string, inner: SqlType): Field => ({ name: `${name}.${suffix}`, type: inner });
  if (type.kind === "ROW") return type.fields.map((field) => part(field.name, field.type));
  if (type.kind === "MAP") return [part("key", type.key), part("value", type.value)];
  return type.kind === "ARRAY" || type.kind === "MULTISET" ? [part("element", type.element)] : [];
}

/** Only those that mean something for the field's type and kind, so that any other is refused. */
export function optionsOfField(field: Field, options: Settings): Option<unknown>[] {
  const { type } = field;
  if (kindOf(field).read(options) === "sequence")
    return [kindOf(field), boundOf(field, "start"), boundOf(field, "end")];
  const isString = isText(type) || isBinary(type);
  return [
    kindOf(field),
    nullRateOf(field),
    ...(isNumeric(type) || type.kind.startsWith("INTERVAL") ? [boundOf(field, "min"), boundOf(field, "max")] : []),
    ...(isTimestamp(type) ? [maxPastOf(field)] : []),
    ...(isString || storageOf(type) === "list" ? [lengthOf(field)] : []),
    ...(isString ? [varLengthOf(field)] : []),
    ...partsOf(field).flatMap((part) => optionsOfField(part, options)),
  ];
}
