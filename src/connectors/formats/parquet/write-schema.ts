import type { SchemaElement } from "hyparquet";
import { type Field, itemTypeOf, type RowType, type SqlType, ticksPerMs } from "../../../data/types.js";

type Description = Omit<SchemaElement, "name">;

/** The flattened schema of a file, in the standard layouts. Everything may be NULL but the keys of maps. */
export function schemaOf(fields: readonly Field[]): SchemaElement[] {
  return [{ name: "schema", num_children: fields.length }, ...fields.flatMap((field) => elementsOf(field))];
}

function elementsOf({ name, type }: Field, repetition_type: "OPTIONAL" | "REQUIRED" = "OPTIONAL"): SchemaElement[] {
  switch (type.kind) {
    case "ROW":
      return [
        { name, repetition_type, num_children: type.fields.length },
        ...type.fields.flatMap((field) => elementsOf(field)),
      ];
    case "ARRAY":
      return [
        { name, repetition_type, num_children: 1, converted_type: "LIST", logical_type: { type: "LIST" } },
        { name: "list", repetition_type: "REPEATED", num_children: 1 },
        ...elementsOf({ name: "element", type: type.element }),
      ];
    case "MAP":
    case "MULTISET": {
      const [key, value] = (itemTypeOf(type) as RowType).fields;
      return [
        { name, repetition_type, num_children: 1, converted_type: "MAP", logical_type: { type: "MAP" } },
        { name: "key_value", repetition_type: "REPEATED", num_children: 2 },
        ...elementsOf(key, "REQUIRED"),
        ...elementsOf(value),
      ];
    }
    default:
      return [{ name, repetition_type, ...primitiveOf(type) }];
  }
}

function primitiveOf(type: SqlType): Description {
  switch (type.kind) {
    case "BOOLEAN":
    case "FLOAT":
    case "DOUBLE":
      return { type: type.kind };
    case "NULL":
      return { type: "INT32", logical_type: { type: "NULL" } };
    case "TINYINT":
      return { type: "INT32", converted_type: "INT_8" };
    case "SMALLINT":
      return { type: "INT32", converted_type: "INT_16" };
    case "BIGINT":
    case "INTERVAL_DAY_TIME":
      return { type: "INT64" };
    case "DECIMAL": {
      const { precision, scale } = type;
      const storage: Description =
        precision > 18
          ? { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16 }
          : { type: precision > 9 ? "INT64" : "INT32" };
      return {
        ...storage,
        precision,
        scale,
        converted_type: "DECIMAL",
        logical_type: { type: "DECIMAL", precision, scale },
      };
    }
    case "CHAR":
    case "VARCHAR":
      return { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } };
    case "BINARY":
    case "VARBINARY":
      return { type: "BYTE_ARRAY" };
    case "DATE":
      return { type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } };
    case "TIME":
      return { type: "INT32", logical_type: { type: "TIME", unit: "MILLIS", isAdjustedToUTC: false } };
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ": {
      const unit = ticksPerMs(type) === 1 ? "MILLIS" : ticksPerMs(type) === 1000 ? "MICROS" : "NANOS";
      return {
        type: "INT64",
        logical_type: { type: "TIMESTAMP", unit, isAdjustedToUTC: type.kind === "TIMESTAMP_LTZ" },
      };
    }
    default:
      return { type: "INT32" };
  }
}
