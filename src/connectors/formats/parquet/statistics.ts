import { isUtf8 } from "node:buffer";
import { sum } from "../../../common/numbers.js";
import { exact } from "../../../data/exact.js";
import { type Field, isText, scaleOf, type SqlType, storageOf } from "../../../data/types.js";
import { decodeUtf8 } from "../../../data/utf8.js";
import type { Value } from "../../../data/value.js";
import { fieldFinder, holdsAsItIs } from "../../columns/convert.js";
import type { ColumnStatistics, TableStatistics } from "../../connector.js";
import type { Bounds } from "../../skipping.js";
import type { DataFile } from "../format.js";
import { withFile } from "../input-file.js";
import { totalSize } from "../sample.js";
import { type Footer, readFooter } from "./footer.js";
import type { RowGroup } from "./row-group.js";
import type { LeafNode, SchemaNode } from "./schema-tree.js";

const SAMPLE_FILES = 8;
/** hyparquet gives the bounds of decimals as doubles, from which only this many digits come back for certain. */
const MAX_RECOVERABLE = 1e15;

/** The bounds of a flat column in a row group, where the file has them and they hold for the declared type too. */
export function boundsOf(group: RowGroup, node: SchemaNode | undefined, declared: SqlType): Bounds | undefined {
  if (node?.kind !== "leaf" || !holdsAsItIs(node.type, declared)) return undefined;
  const chunk = group.chunks[node.chunk];
  const [min, max] = [boundValue(chunk?.min, node), boundValue(chunk?.max, node)];
  return min === undefined || max === undefined ? undefined : { min, max };
}

function boundValue(stored: unknown, { type, element }: LeafNode): Value | undefined {
  if (isText(type)) {
    const text = stored instanceof Uint8Array && element.type === "BYTE_ARRAY" && isUtf8(stored);
    return text ? decodeUtf8(stored, 0, stored.length) : undefined;
  }
  if (storageOf(type) !== "exact" || type.kind === "TIME" || element.type === "INT96") return undefined;
  if (typeof stored === "bigint") return exact(stored);
  if (typeof stored !== "number") return undefined;
  if (element.converted_type !== "DECIMAL") return stored;
  const unscaled = Math.round(stored * 10 ** (element.scale ?? 0));
  return Math.abs(unscaled) < MAX_RECOVERABLE && element.scale === scaleOf(type) ? unscaled : undefined;
}

/** By a table's first footer, which stays the same object while its file does not change. */
const estimates = new WeakMap<Footer, { footers: Footer[]; purpose: string; statistics: TableStatistics }>();

/** Reads the footers of a few files, the first and the last among them. */
export async function estimateParquet(files: readonly DataFile[], fields: readonly Field[]): Promise<TableStatistics> {
  const count = Math.min(SAMPLE_FILES, files.length);
  const sampled = Array.from(
    { length: count },
    (_, at) => files[Math.round((at * (files.length - 1)) / Math.max(1, count - 1))],
  );
  const footers = await Promise.all(sampled.map((file) => withFile(file, readFooter)));
  const sampledRows = sum(footers.flatMap(({ rowGroups }) => rowGroups.map((group) => group.rows)));
  const rows = Math.round((sampledRows * totalSize(files)) / totalSize(sampled));
  const purpose = JSON.stringify([rows, fields]);
  const known = estimates.get(footers[0]);
  if (
    known?.purpose === purpose &&
    known.footers.length === count &&
    footers.every((footer, at) => footer === known.footers[at])
  )
    return known.statistics;

  const finders = footers.map(({ columns }) => fieldFinder(columns));
  const columns = fields.map(({ name, type }) => {
    const chunks = footers.flatMap((footer, file) => chunkFacts(footer, finders[file](name), type));
    return chunks.length === 0 ? {} : columnStatistics(chunks, type, rows);
  });
  const statistics = { rows, columns };
  estimates.set(footers[0], { footers, purpose, statistics });
  return statistics;
}

interface ChunkFacts {
  readonly rows: number;
  readonly nulls: number;
  readonly bytes: number;
  /** NaN where it is not known, as are the bounds. */
  readonly distinct: number;
  readonly min: number;
  readonly max: number;
}

function chunkFacts({ columns, rowGroups }: Footer, index: number, type: SqlType): ChunkFacts[] {
  const node = columns[index]?.node;
  if (node?.kind !== "leaf") return [];
  return rowGroups.map((group) => {
    const chunk = group.chunks[node.chunk];
    const bounds = isText(type) ? undefined : boundsOf(group, node, type);
    return {
      rows: group.rows,
      nulls: chunk?.nulls ?? 0,
      bytes: chunk?.uncompressedBytes ?? 0,
      distinct: chunk?.distinct ?? NaN,
      min: Number(bounds?.min ?? NaN),
      max: Number(bounds?.max ?? NaN),
    };
  });
}

function columnStatistics(chunks: readonly ChunkFacts[], type: SqlType, tableRows: number): ColumnStatistics {
  const rows = sum(chunks.map((chunk) => chunk.rows));
  const nullFraction = sum(chunks.map((chunk) => chunk.nulls)) / rows;
  const averageBytes = isText(type) ? sum(chunks.map((chunk) => chunk.bytes)) / rows : undefined;
  const bounded = chunks.filter((chunk) => chunk.min <= chunk.max);
  const counted = countedDistinct(chunks, bounded, tableRows / rows);
  if (bounded.length === 0) return { nullFraction, averageBytes, distinct: counted };
  const min = bounded.reduce((least, chunk) => Math.min(least, chunk.min), Infinity);
  const max = bounded.reduce((most, chunk) => Math.max(most, chunk.max), -Infinity);
  const distinct = Math.min(counted ?? Infinity, max - min + 1, Math.round(tableRows * (1 - nullFraction)));
  return { nullFraction, min, max, distinct };
}

/** Row groups repeat each other's values, unless the column is sorted or most of its values occur once. */
function countedDistinct(
  chunks: readonly ChunkFacts[],
  bounded: readonly ChunkFacts[],
  growth: number,
): number | undefined {
  const counted = chunks.filter((chunk) => chunk.distinct >= 0);
  if (counted.length === 0) return undefined;
  const share = sum(counted.map((chunk) => chunk.distinct)) / sum(counted.map((chunk) => chunk.rows));
  const sorted = bounded.length > 1 && bounded.every((chunk, at) => at === 0 || chunk.min >= bounded[at - 1].max);
  if (sorted || share > 0.5) return Math.round(share * growth * sum(chunks.map((chunk) => chunk.rows)));
  return counted.reduce((most, chunk) => Math.max(most, chunk.distinct), 0);
}
