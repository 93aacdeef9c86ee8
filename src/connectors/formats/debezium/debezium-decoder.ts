import { DELETE, INSERT, type RowKind, UPDATE_AFTER, UPDATE_BEFORE } from "../../../data/row-kind.js";
import { BIGINT, mapOf, type SqlType, STRING, timestampLtz, TINYINT } from "../../../data/types.js";
import type { FileSchema, WantedFields, Warnings } from "../format.js";
import { JsonDecoder } from "../json/json-decoder.js";
import type { ObjectReader } from "../json/json-lines.js";
import { isNullAt, skipValue, stringAt, walk } from "../json/json-syntax.js";
import { jsonFieldParser } from "../json/json-values.js";
import { OPEN_BRACE, QUOTE } from "../text/characters.js";
import { ColumnParser, type SpanParser } from "../text/column-parser.js";
import { lineStartFrom } from "../text/line-window.js";
import type { RecordDecoder } from "../text/read-text.js";
import { ENCODED, type Spans } from "../text/spans.js";
import { shown, TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import { rowOptionsOf, SCHEMA_INCLUDE } from "./debezium-options.js";

interface Metadata {
  readonly type: SqlType;
  /** The object that holds it. The wrapper is there only with `schema-include`. */
  readonly parent: "wrapper" | "change" | "source";
  readonly key: string;
}

export const METADATA = new Map<string, Metadata>([
  ["schema", { type: STRING, parent: "wrapper", key: "schema" }],
  ["ingestion-timestamp", { type: timestampLtz(3), parent: "change", key: "ts_ms" }],
  ["source.timestamp", { type: timestampLtz(3), parent: "source", key: "ts_ms" }],
  ["source.database", { type: STRING, parent: "source", key: "db" }],
  ["source.schema", { type: STRING, parent: "source", key: "schema" }],
  ["source.table", { type: STRING, parent: "source", key: "table" }],
  ["source.properties", { type: mapOf(STRING, STRING), parent: "change", key: "source" }],
]);

type Image = readonly [key: "before" | "after", kind: RowKind];

/** The rows that each operation gives. */
const IMAGES = new Map<string, readonly Image[]>([
  ["c", [["after", INSERT]]],
  ["r", [["after", INSERT]]],
  [
    "u",
    [
      ["before", UPDATE_BEFORE],
      ["after", UPDATE_AFTER],
    ],
  ],
  ["d", [["before", DELETE]]],
]);

/** Where the values of an object start, by key. Those that are null are left out. */
export type Members = ReadonlyMap<string, number>;

const NO_MEMBERS: Members = new Map();

export function membersAt(bytes: Buffer, start: number | undefined): { members: Members; end: number } {
  if (start === undefined || bytes[start] !== OPEN_BRACE) return { members: NO_MEMBERS, end: 0 };
  const members = new Map<string, number>();
  const end = walk(bytes, start, (key, from) => (isNullAt(bytes, from) ? members.delete(key) : members.set(key, from)));
  return { members, end };
}

/** Gives the wanted fields, then the metadata, then the row kind. */
export class DebeziumDecoder implements RecordDecoder {
  readonly spans: Spans;
  readonly parsers: readonly SpanParser[];
  readonly recordStartFrom = lineStartFrom;
  readonly adapt: RecordDecoder["adapt"];
  private readonly rows: JsonDecoder;
  private readonly metadata: readonly Metadata[];
  private readonly wrapped: boolean;

  constructor(schema: FileSchema, request: WantedFields, metadataKeys: readonly string[], context: Warnings) {
    const options = rowOptionsOf(schema.options);
    const rows = (this.rows = new JsonDecoder({ ...schema, options }, request, context, metadataKeys.length + 1));
    this.metadata = metadataKeys.map((key) => METADATA.get(key)!);
    this.wrapped = SCHEMA_INCLUDE.read(schema.options);
    this.spans = rows.spans;
    this.adapt = rows.adapt;
    const metadataParsers = this.metadata.map(({ key, type: declared }) => {
      // Milliseconds since 1970 are what such a timestamp holds.
      const type = declared.kind === "TIMESTAMP_LTZ" ? BIGINT : declared;
      return new ColumnParser(type, jsonFieldParser({ name: key, type }, rows.rules), rows.rules);
    });
    // The row kind is in no text, so its cell holds it as the length of the span.
    const kindParser = new ColumnParser(TINYINT, (_, start, end) => end - start, rows.rules);
    this.parsers = [...rows.parsers, ...metadataParsers, kindParser];
  }

  begin(source: TextSource): Promise<number> {
    return this.rows.begin(source);
  }

  readRecord(bytes: Buffer, start: number): number {
    return this.rows.readRecord(bytes, start, this.readChange);
  }

  private readonly readChange: ObjectReader = (bytes, start) => {
    const { members: outer, end } = membersAt(bytes, start);
    // With schemas, a tombstone is a wrapper around null.
    if (this.wrapped && !outer.has("payload") && !outer.has("op")) return end;
    const change = this.wrapped ? membersAt(bytes, outer.get("payload")).members : outer;
    const source = this.metadata.length > 0 ? membersAt(bytes, change.get("source")).members : NO_MEMBERS;
    const parents = { wrapper: this.wrapped ? outer : NO_MEMBERS, change, source };
    for (const [key, kind] of this.imagesOf(bytes, start, change, outer)) {
      const at = change.get(key);
      if (at === undefined || bytes[at] !== OPEN_BRACE) throw missingImage(key, at ?? start);
      this.rows.readObject(bytes, at);
      let cell = (this.spans.rows - 1) * this.spans.width + this.rows.parsers.length;
      for (const { parent, key } of this.metadata) {
        const from = parents[parent].get(key);
        if (from !== undefined) this.spans.set(cell, ENCODED, from, skipValue(bytes, from));
        cell++;
      }
      // The span lies past the end, where there is no text to find fault with.
      this.spans.set(cell, ENCODED, bytes.length, bytes.length + kind);
    }
    return end;
  };

  private imagesOf(bytes: Buffer, start: number, change: Members, outer: Members): readonly Image[] {
    const at = change.get("op");
    if (at === undefined) {
      const advice = outer.has(this.wrapped ? "op" : "payload")
        ? ` Set '${SCHEMA_INCLUDE.key}' to '${String(!this.wrapped)}'.`
        : "";
      throw new TextError(`this is no Debezium change: it has no "op".${advice}`, start);
    }
    const end = skipValue(bytes, at);
    const op = bytes[at] === QUOTE ? stringAt(bytes, at, end) : bytes.toString("utf8", at, end);
    const images = IMAGES.get(op);
    if (images !== undefined) return images;
    throw new TextError(`the Debezium operation ${shown(op)} is not one of c, r, u and d.`, at);
  }
}

function missingImage(key: Image[0], at: number): TextError {
  const advice = key === "before" ? " For PostgreSQL, set the table's REPLICA IDENTITY to FULL." : "";
  return new TextError(`this Debezium change has no row in "${key}".${advice}`, at);
}
