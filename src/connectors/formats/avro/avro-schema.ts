import { messageOf } from "../../../common/errors.js";
import { shown } from "../text/text-error.js";
import { AvroError } from "./avro-binary.js";

/** A schema with its names resolved. A record may contain itself. */
export type AvroType =
  | Scalar
  | AvroRecord
  | { readonly kind: "enum"; readonly symbols: readonly string[] }
  | { readonly kind: "array" | "map"; readonly items: AvroType }
  | { readonly kind: "union"; readonly branches: readonly AvroType[] };

const PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"] as const;

export interface Scalar {
  readonly kind: (typeof PRIMITIVES)[number] | "fixed";
  readonly size?: number;
  readonly logicalType?: string;
  readonly precision?: number;
  readonly scale?: number;
}

export interface AvroRecord {
  readonly kind: "record";
  readonly fields: readonly AvroField[];
}

export interface AvroField {
  readonly name: string;
  readonly type: AvroType;
  /** As the schema spells it. `undefined` if there is none. */
  readonly default: unknown;
}

export const MAX_DEPTH = 500;

type Definition = Readonly<Record<string, unknown>>;

/** The last of the texts is the schema. Those before it define names that it may use. */
export function parseSchema(...texts: readonly string[]): AvroType {
  const parser = new SchemaParser();
  return texts.map((text) => parser.parse(jsonOf(text), "", 0)).at(-1)!;
}

/** The record that messages of this schema hold, which may be optional. */
export function recordOf(type: AvroType): AvroRecord {
  const present = presentBranches(type);
  if (present.length === 1 && present[0].kind === "record") return present[0];
  throw new AvroError(`its schema is ${describe(type)}, but rows need a record`);
}

export function presentBranches(type: AvroType): readonly AvroType[] {
  return (type.kind === "union" ? type.branches : [type]).filter(({ kind }) => kind !== "null");
}

export function describe(type: AvroType): string {
  if (type.kind === "union") return `[${type.branches.map(describe).join(", ")}]`;
  return "logicalType" in type && type.logicalType !== undefined
    ? `${type.kind} ${shown(type.logicalType)}`
    : type.kind;
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new AvroError(`the schema is not JSON (${messageOf(error)})`);
  }
}

class SchemaParser {
  private readonly named = new Map<string, AvroType>(PRIMITIVES.map((kind) => [kind, { kind }]));

  parse(json: unknown, namespace: string, depth: number): AvroType {
    if (depth > MAX_DEPTH) throw new AvroError(`the schema is nested deeper than the limit of ${MAX_DEPTH} levels`);
    const inner = (part: unknown): AvroType => this.parse(part, namespace, depth + 1);
    if (typeof json === "string") return this.lookUp(json, namespace);
    if (Array.isArray(json)) return { kind: "union", branches: json.map(inner) };
    const definition = expect<Definition>(json, typeof json === "object" && json !== null, "a type");
    const { type, items, values, symbols, size } = definition;
    if (type === "array" || type === "map") return { kind: type, items: inner(type === "map" ? values : items) };
    if (type === "record" || type === "error") return this.record(definition, namespace, depth);
    if (type === "enum") {
      const areTexts = Array.isArray(symbols) && symbols.every((symbol) => typeof symbol === "string");
      const parsed: AvroType = { kind: "enum", symbols: expect(symbols, areTexts, "an enum's symbols") };
      return this.define(fullNameOf(definition, namespace), parsed);
    }
    if (type === "fixed") {
      const parsed: Scalar = { kind: "fixed", size: expect(size, isCount(size), "a size"), ...logicalOf(definition) };
      return this.define(fullNameOf(definition, namespace), parsed);
    }
    const primitive = PRIMITIVES.find((kind) => kind === type);
    return primitive === undefined ? inner(type) : { kind: primitive, ...logicalOf(definition) };
  }

  private record(definition: Definition, outer: string, depth: number): AvroType {
    const fullName = fullNameOf(definition, outer);
    const namespace = fullName.slice(0, Math.max(0, fullName.lastIndexOf(".")));
    const fields: AvroField[] = [];
    const record = this.define(fullName, { kind: "record", fields });
    for (const field of expect<(Definition | null)[]>(definition.fields, Array.isArray(definition.fields), "fields")) {
      const name = expect<string>(field?.name, typeof field?.name === "string", "a field's name");
      fields.push({ name, type: this.parse(field!.type, namespace, depth + 1), default: field!.default });
    }
    return record;
  }

  private define(fullName: string, type: AvroType): AvroType {
    this.named.set(fullName, type);
    return type;
  }

  private lookUp(name: string, namespace: string): AvroType {
    const type = this.named.get(`${namespace}.${name}`) ?? this.named.get(name);
    if (type === undefined) throw new AvroError(`the schema uses the type ${shown(name)}, which it does not define`);
    return type;
  }
}

function fullNameOf(definition: Definition, outer: string): string {
  const name = expect<string>(definition.name, typeof definition.name === "string", "a type's name");
  const namespace = typeof definition.namespace === "string" ? definition.namespace : outer;
  return name.includes(".") || namespace === "" ? name : `${namespace}.${name}`;
}

/** As Avro asks, an annotation that makes no sense is ignored. */
function logicalOf({ logicalType, precision, scale = 0 }: Definition): Omit<Scalar, "kind"> {
  if (typeof logicalType !== "string") return {};
  if (logicalType !== "decimal") return { logicalType };
  return isCount(precision) && isCount(scale) && scale <= precision && precision <= 1000
    ? { logicalType, precision, scale }
    : {};
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function expect<T>(value: unknown, isRight: boolean, what: string): T {
  if (isRight) return value as T;
  throw new AvroError(
    `the schema has ${value === undefined ? "nothing" : shown(JSON.stringify(value))} in place of ${what}`,
  );
}
