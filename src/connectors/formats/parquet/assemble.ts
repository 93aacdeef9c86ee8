/** Builds columns from the repetition and definition levels of their leaves. */
import type { Column, Validity } from "../../../data/batch.js";
import { constantColumn } from "../../columns/constant.js";
import { withHeap } from "../kernels/heap.js";
import type { DecodedChunk } from "./chunk-decoder.js";
import { type LeafNode, leavesOf, type SchemaNode } from "./schema-tree.js";
import { spreadColumn } from "./spread.js";

/** Which entries of a leaf start a row of some node's column, and how many do. */
interface Slots {
  readonly minDefinition: number;
  readonly maxRepetition: number;
  readonly rows: number;
}

export function assemble(node: SchemaNode, rows: number, chunkOf: (leaf: LeafNode) => DecodedChunk): Column {
  const chunks = new Map(leavesOf(node).map((leaf) => [leaf, chunkOf(leaf)]));

  function build(part: SchemaNode, slots: Slots): Column {
    const [leaf] = leavesOf(part);
    const chunk = chunks.get(leaf)!;
    if (part.kind === "leaf") return leafColumn(leaf, chunk, slots);
    const { validity, offsets } = shapeOf(part.defined, leaf, chunk, slots);
    if (part.kind === "struct")
      return { encoding: "struct", validity, fields: part.fields.map((field) => build(field, slots)) };
    const items = {
      minDefinition: part.defined + 1,
      maxRepetition: slots.maxRepetition + 1,
      rows: offsets[slots.rows],
    };
    return { encoding: "list", validity, offsets, items: build(part.item, items) };
  }

  return build(node, { minDefinition: 0, maxRepetition: 0, rows });
}

function leafColumn(leaf: LeafNode, { entries, definitions, values }: DecodedChunk, slots: Slots): Column {
  if (definitions === null) {
    checkRows(entries, slots);
    return values;
  }
  // An entry for an empty or NULL list is no row of what the list holds.
  const levels = slots.minDefinition === 0 ? definitions : levelsFrom(slots.minDefinition, definitions);
  const rows = levels.length;
  checkRows(rows, slots);
  const { validity, present } = withHeap((heap) => {
    const bitmap = heap.allocate(rows / 8);
    const present = heap.kernels.markLevel(heap.place(levels), rows, leaf.defined, bitmap);
    return { validity: heap.take(Uint8Array, bitmap, (rows + 7) >> 3), present };
  });
  if (present === rows) return values;
  return present === 0 ? constantColumn(leaf.type, null, rows) : spreadColumn(values, present, validity, rows);
}

function levelsFrom(least: number, levels: Int32Array): Int32Array {
  const kept = new Int32Array(levels.length);
  let count = 0;
  for (let entry = 0; entry < levels.length; entry++) if (levels[entry] >= least) kept[count++] = levels[entry];
  return kept.subarray(0, count);
}

/** Where a node is NULL and, if it is a list, where its items start. Any of its leaves tells. */
function shapeOf(
  defined: number,
  leaf: LeafNode,
  chunk: DecodedChunk,
  slots: Slots,
): { validity: Validity; offsets: Int32Array } {
  const { entries, definitions, repetitions } = chunk;
  const validity = new Uint8Array((slots.rows + 7) >> 3);
  const offsets = new Int32Array(slots.rows + 1);
  let [rows, valid, items] = [0, 0, 0];
  for (let entry = 0; entry < entries; entry++) {
    const definition = definitions === null ? leaf.defined : definitions[entry];
    const repetition = repetitions === null ? 0 : repetitions[entry];
    if (definition >= slots.minDefinition && repetition <= slots.maxRepetition) {
      if (definition >= defined) {
        validity[rows >> 3] |= 1 << (rows & 7);
        valid++;
      }
      rows++;
    }
    if (definition > defined && repetition <= slots.maxRepetition + 1) items++;
    offsets[rows] = items;
  }
  checkRows(rows, slots);
  return { validity: valid === rows ? null : validity, offsets };
}

function checkRows(rows: number, slots: Slots): void {
  if (rows !== slots.rows) throw new RangeError(`it has ${rows} values where ${slots.rows} are expected`);
}
