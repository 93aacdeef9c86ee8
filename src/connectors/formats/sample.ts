import { DataError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { HeapError } from "../../data/heap.js";
import { readValue } from "../../data/read.js";
import { readableSlices } from "../../data/readable-slices.js";
import { type Field, type SqlType, storageOf } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import type { ColumnStatistics, TableStatistics } from "../connector.js";
import type { DataFile, FieldRequest, FileFormat, FileRange, FileSchema } from "./format.js";

const SAMPLE_ROWS = 1024;

export function totalSize(files: readonly DataFile[]): number {
  return files.reduce((total, file) => total + file.size, 0);
}

export function allFields(fields: readonly Field[]): FieldRequest {
  const columns = fields.map(({ name, type }, id) => ({
    index: id,
    output: { kind: "column", id, name, type } as const,
  }));
  return { columns, filters: [] };
}

/** The rows in some ranges of a table. Errors in the data are left for the scan, which may not even meet them. */
export async function sampleRanges(format: FileFormat, schema: FileSchema, ranges: FileRange[]): Promise<Batch[]> {
  const read = format.reader(schema, allFields(schema.fields), { warn: () => undefined });
  const samples: Batch[] = [];
  try {
    for (const range of ranges) {
      for await (const batch of read(range)) {
        samples.push(batch);
        break;
      }
    }
  } catch (error) {
    if (!(error instanceof DataError || error instanceof HeapError)) throw error;
  }
  return samples;
}

/** Statistics of a table of `rows` rows, from a batch at its start and perhaps one at its end. */
export function extrapolate(samples: readonly Batch[], fields: readonly Field[], rows: number): TableStatistics {
  const columns = fields.map(({ type }, index) => {
    const storage = storageOf(type);
    if (samples.length === 0 || storage === "list" || storage === "struct" || storage === "binary") return {};
    const parts = samples.map(({ length, columns }) => {
      const [first] = readableSlices({ length: Math.min(length, SAMPLE_ROWS), columns: [columns[index]] });
      return Array.from({ length: first.length }, (_, row) => readValue(columns[index], type, row));
    });
    if (parts.length === 1) parts.push(parts[0].splice(parts[0].length >> 1));
    return columnStatistics(parts[0], parts[1], type, rows);
  });
  return { rows, columns };
}

function columnStatistics(head: Value[], tail: Value[], type: SqlType, rows: number): ColumnStatistics {
  const sampled = head.length + tail.length;
  const values = [...head, ...tail].filter((value) => value !== null);
  const nullFraction = 1 - values.length / sampled;
  if (values.length === 0) return { nullFraction, distinct: 0 };

  // Capture and recapture: the fewer values the two parts share, the more there are in all.
  const [inHead, inTail] = [head, tail].map((part) => new Set(part.filter((value) => value !== null)).size);
  const seen = new Set(values).size;
  const recaptured = (inHead * inTail) / (inHead + inTail - seen) || Infinity;
  const distinct = Math.max(seen, Math.round(Math.min(recaptured, (seen * rows) / sampled)));

  if (storageOf(type) === "text") {
    const characters = values.reduce((total: number, value) => total + (value as string).length, 0);
    return { nullFraction, distinct, averageBytes: characters / sampled };
  }
  const numbers = values.map(Number).filter(Number.isFinite);
  if (numbers.length === 0) return { nullFraction, distinct };
  const [min, max] = [Math.min(...numbers), Math.max(...numbers)];
  return {
    nullFraction,
    min,
    max,
    distinct: storageOf(type) === "exact" ? Math.min(distinct, max - min + 1) : distinct,
  };
}
