import { DataError } from "../../common/errors.js";
import { replaceCharacters } from "../../common/replace-characters.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "../../data/heap.js";
import type { Exact } from "../../data/exact.js";
import { formatValue } from "../../data/text/format.js";
import { formatDouble } from "../../data/text/numbers.js";
import { formatTimestamp } from "../../data/text/temporal.js";
import { INT, isExactNumeric, rowOf, sameType, type SqlType, STRING, varchar } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { excerpt } from "../characters.js";
import { aggregate, prepared, scalar } from "../define.js";
import type {
  Accumulator,
  AggregateFunction,
  Implementation,
  ScalarFunction,
  Signature,
  TypedCall,
} from "../definition.js";
import { anything, keyword, repeated, text } from "../parameters.js";
import type { Entry } from "../value-map.js";
import { type JsonNode, JsonNumber, parseJson, printJson } from "./document.js";

/** Marks text that is JSON already. Being a type, the mark outlasts constant folding and projection. */
const RAW_JSON = rowOf([{ name: "$json", type: STRING }]);

type Encoder = (value: Value) => JsonNode;

function encoderOf(type: SqlType): Encoder {
  const encode = encoderOfPresent(type);
  return (value) => (value === null ? null : encode(value as never));
}

function encoderOfPresent(type: SqlType): (value: never) => JsonNode {
  if (sameType(type, RAW_JSON)) return ([json]: string[]) => parseDocument(json);
  if (isExactNumeric(type)) return (value: Exact) => new JsonNumber(formatValue(value, type, "UTC"));
  switch (type.kind) {
    case "BOOLEAN":
      return (value: boolean) => value;
    case "FLOAT":
    case "DOUBLE":
      return (value: number) => (Number.isFinite(value) ? new JsonNumber(formatDouble(value)) : String(value));
    case "BINARY":
    case "VARBINARY":
      return (value: Uint8Array) => Buffer.from(value).toString("base64");
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ":
      return (value: Exact) => toIso(formatTimestamp(value, type)) + (type.kind === "TIMESTAMP" ? "" : "Z");
    case "ARRAY": {
      const encode = encoderOf(type.element);
      return (items: Value[]) => items.map(encode);
    }
    case "MAP":
    case "MULTISET": {
      const [keyType, encode] =
        type.kind === "MAP" ? [type.key, encoderOf(type.value)] : [type.element, encoderOf(INT)];
      return (entries: Entry[]) =>
        new Map(entries.map(([key, value]) => [formatValue(checkKey(key), keyType, "UTC"), encode(value)]));
    }
    case "ROW": {
      const encoders = type.fields.map((field) => encoderOf(field.type));
      return (values: Value[]) => new Map(type.fields.map(({ name }, index) => [name, encoders[index](values[index])]));
    }
    default:
      return (value: Value) => formatValue(value, type, "UTC");
  }
}

function toIso(timestamp: string): string {
  return timestamp.replace(" ", "T").replace(/\.0+$|(\.\d*[1-9])0+$/, "$1");
}

function checkKey<Key extends Value>(key: Key | null): Key {
  if (key === null) throw new DataError("The key of a JSON object cannot be NULL.");
  return key;
}

function parseDocument(json: string): JsonNode {
  const root = parseJson(json);
  if (root === undefined) throw new DataError(`${excerpt(json)} is not JSON.`);
  return root;
}

function typeObject(types: readonly SqlType[]): Signature | undefined {
  const parameters = types.map((type, index) => (index % 2 === 1 ? text.accept({ type }) : type));
  return types.length % 2 === 1 && parameters.every((type) => type !== undefined)
    ? { parameters, result: STRING }
    : undefined;
}

function jsonObject({ args }: TypedCall): Implementation {
  const encoders = args.map(({ type }) => encoderOf(type));
  return (...values: Value[]) => {
    const members = new Map<string, JsonNode>();
    for (let index = 2; index < values.length; index += 2) {
      const key = checkKey(values[index - 1] as string | null);
      if (values[index] !== null || values[0] === "NULL") members.set(key, encoders[index](values[index]));
    }
    return printJson(members);
  };
}

function jsonArray({ args }: TypedCall): Implementation {
  const encoders = args.slice(1).map(({ type }) => encoderOf(type));
  return (onNull: string, ...values: Value[]) =>
    printJson(values.flatMap((value, index) => (value !== null || onNull === "NULL" ? [encoders[index](value)] : [])));
}

function jsonString({ args }: TypedCall): Implementation {
  const encode = encoderOf(args[0].type);
  return (value: Value) => printJson(encode(value));
}

function quote(source: string): string {
  claimHeap(HEAP_BYTES_PER_CHARACTER.escaped * source.length);
  return replaceCharacters(JSON.stringify(source), /[/\x80-\uffff]/g, (unit) =>
    unit === "/" ? "\\/" : `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const jsonBuilders: readonly ScalarFunction[] = [
  scalar("JSON_OBJECT", [keyword, repeated(anything)], typeObject, prepared(jsonObject), {
    acceptsNulls: true,
    usage: "JSON_OBJECT(text VALUE value, ...)",
  }),
  scalar("JSON_ARRAY", [keyword, repeated(anything)], STRING, prepared(jsonArray), { acceptsNulls: true }),
  scalar("JSON_STRING", [anything], STRING, prepared(jsonString)),
  scalar("JSON_QUOTE", [text], STRING, quote),
  scalar("JSON", [text], STRING, (json: string) => (json.trim() === "" ? null : printJson(parseDocument(json)))),
  scalar("$RAW_JSON", [text], RAW_JSON, (json: string) => [json]),
];

class ArrayAgg implements Accumulator {
  private items = "";

  constructor(private readonly encode: Encoder) {}

  add(onNull: string, value: Value): void {
    if (value !== null || onNull === "NULL") this.items += (this.items && ",") + printJson(this.encode(value));
  }

  result(): Value {
    return `[${this.items}]`;
  }
}

class ObjectAgg implements Accumulator {
  private readonly members = new Map<string, JsonNode>();

  constructor(private readonly encode: Encoder) {}

  add(onNull: string, name: string | null, value: Value): void {
    const key = checkKey(name);
    if (this.members.has(key)) throw new DataError(`JSON_OBJECTAGG met the key ${excerpt(key)} twice.`);
    if (value !== null || onNull === "NULL") this.members.set(key, this.encode(value));
  }

  result(): Value {
    return printJson(this.members);
  }
}

/** Flink declares this length, but does not cut the text to it. */
const AGGREGATED = varchar(2000);

export const jsonAggregates: readonly AggregateFunction[] = [
  aggregate("JSON_ARRAYAGG", [keyword, anything], AGGREGATED, ({ args }) => {
    const encode = encoderOf(args[1].type);
    return () => new ArrayAgg(encode);
  }),
  aggregate(
    "JSON_OBJECTAGG",
    [keyword, text, anything],
    AGGREGATED,
    ({ args }) => {
      const encode = encoderOf(args[2].type);
      return () => new ObjectAgg(encode);
    },
    { usage: "JSON_OBJECTAGG(text VALUE value)" },
  ),
];
