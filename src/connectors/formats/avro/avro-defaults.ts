import { quoteName } from "../../../data/types.js";
import { AvroError, AvroOutput } from "./avro-binary.js";
import { type AvroField, type AvroType, describe, MAX_DEPTH } from "./avro-schema.js";

/** A field's default, as the bytes that would have been written for it. */
export function encodeDefault(field: AvroField): Buffer {
  const output = new AvroOutput();
  const write = (type: AvroType, json: unknown, depth: number): void => {
    if (!spells(type, json) || depth > MAX_DEPTH) {
      throw new AvroError(`the schema gives ${quoteName(field.name)} no default that is ${describe(type)}`);
    }
    writeSpelt(type, json, output, (innerType, inner) => write(innerType, inner, depth + 1));
  };
  write(field.type, field.default, 0);
  return output.written;
}

function spells(type: AvroType, json: unknown): boolean {
  switch (type.kind) {
    case "union":
      return type.branches.some((branch) => spells(branch, json));
    case "null":
      return json === null;
    case "boolean":
      return typeof json === "boolean";
    case "int":
    case "long":
      // A larger one has lost digits in JSON.parse.
      return Number.isSafeInteger(json);
    case "float":
    case "double":
      return typeof json === "number";
    case "enum":
      return type.symbols.includes(json as string);
    case "array":
    case "map":
    case "record":
      return typeof json === "object" && json !== null && Array.isArray(json) === (type.kind === "array");
    default:
      return typeof json === "string" && json.length === (type.size ?? json.length);
  }
}

function writeSpelt(
  type: AvroType,
  json: unknown,
  output: AvroOutput,
  write: (type: AvroType, json: unknown) => void,
): void {
  switch (type.kind) {
    case "union": {
      const index = type.branches.findIndex((branch) => spells(branch, json));
      output.long(index);
      return write(type.branches[index], json);
    }
    case "record": {
      const members = new Map<string, unknown>(Object.entries(json as object));
      for (const field of type.fields)
        write(field.type, members.has(field.name) ? members.get(field.name) : field.default);
      return;
    }
    case "array":
    case "map":
      return output.items<[string, unknown]>(Object.entries(json as object), ([key, item]) => {
        if (type.kind === "map") output.text(key);
        write(type.items, item);
      });
    case "null":
      return;
    case "enum":
      return output.long(type.symbols.indexOf(json as string));
    case "string":
      return output.text(json as string);
    case "bytes":
    case "fixed":
      return output[type.kind === "bytes" ? "binary" : "fixed"](Buffer.from(json as string, "latin1"));
    case "boolean":
      return output.byte(Number(json));
    default:
      return output[type.kind === "int" ? "long" : type.kind](json as number);
  }
}
