import type { SchemaElement } from "hyparquet";
import { arrayOf, mapOf, rowOf, type SqlType } from "../../../data/types.js";
import { LimitError } from "../limits.js";
import { MAX_NESTING, type StoredColumn } from "../stored-columns.js";
import { type LeafType, leafTypeOf } from "./leaf-types.js";

/** A place in a file's schema. It holds a value wherever the definition level is at least `defined`. */
export type SchemaNode = LeafNode | ListNode | StructNode;

export interface LeafNode extends LeafType {
  readonly kind: "leaf";
  readonly defined: number;
  /** How many lists it is in. */
  readonly repeated: number;
  /** Its position among the column chunks of a row group. */
  readonly chunk: number;
  readonly element: SchemaElement;
}

/** It has an item wherever the definition level is above `defined`. */
export interface ListNode {
  readonly kind: "list";
  readonly type: SqlType;
  readonly defined: number;
  readonly item: SchemaNode;
}

export interface StructNode {
  readonly kind: "struct";
  readonly type: SqlType;
  readonly defined: number;
  readonly fields: readonly SchemaNode[];
}

export interface ParquetColumn extends StoredColumn {
  readonly node: SchemaNode | undefined;
}

interface Tree {
  readonly element: SchemaElement;
  readonly children: readonly Tree[];
  readonly chunk: number;
}

interface Levels {
  readonly defined: number;
  readonly repeated: number;
}

export function columnsOf(schema: readonly SchemaElement[]): ParquetColumn[] {
  let [position, chunks] = [0, 0];
  const readTree = (depth: number): Tree => {
    if (depth > 2 * MAX_NESTING) throw new LimitError(`its types are nested deeper than the limit of ${MAX_NESTING}.`);
    const element = schema[position++];
    if (element?.name === undefined) throw new RangeError("its schema is incomplete.");
    const children: Tree[] = [];
    while (children.length < (element.num_children ?? 0)) children.push(readTree(depth + 1));
    return { element, children, chunk: children.length === 0 ? chunks++ : -1 };
  };
  return readTree(0).children.map((tree) => {
    const node = fieldNode(tree, { defined: 0, repeated: 0 });
    return { name: tree.element.name, type: node?.type, node };
  });
}

export function leavesOf(node: SchemaNode): LeafNode[] {
  return node.kind === "leaf" ? [node] : node.kind === "list" ? leavesOf(node.item) : node.fields.flatMap(leavesOf);
}

function fieldNode(tree: Tree, parent: Levels): SchemaNode | undefined {
  const { repetition_type: repetition } = tree.element;
  if (repetition === "REPEATED") return listNode(valueNode(tree, inList(parent)), parent);
  return valueNode(tree, { ...parent, defined: parent.defined + Number(repetition === "OPTIONAL") });
}

function valueNode(tree: Tree, levels: Levels): SchemaNode | undefined {
  const { element, children, chunk } = tree;
  if (children.length === 0) {
    const leaf = leafTypeOf(element);
    return leaf?.type && { kind: "leaf", ...leaf, ...levels, chunk, element };
  }
  const annotation = element.logical_type?.type ?? element.converted_type;
  if (annotation === "VARIANT") return undefined;
  if (children.length === 1 && children[0].element.repetition_type === "REPEATED") {
    if (annotation === "LIST") return listNode(itemNode(children[0], element.name, inList(levels)), levels);
    if (annotation === "MAP" || annotation === "MAP_KEY_VALUE") return mapNode(children[0], levels);
  }
  return structNode(tree, levels);
}

/** The repeated group normally wraps the item, but in the layouts of older writers it is the item. */
function itemNode(repeated: Tree, listName: string, levels: Levels): SchemaNode | undefined {
  const { element, children } = repeated;
  const isItem = children.length !== 1 || element.name === "array" || element.name === `${listName}_tuple`;
  return isItem ? valueNode(repeated, levels) : fieldNode(children[0], levels);
}

function listNode(item: SchemaNode | undefined, { defined }: Levels): SchemaNode | undefined {
  return item && { kind: "list", type: arrayOf(item.type), defined, item };
}

function mapNode(entries: Tree, levels: Levels): SchemaNode | undefined {
  const item = structNode(entries, inList(levels));
  if (item?.fields.length !== 2) return undefined;
  return { kind: "list", type: mapOf(item.fields[0].type, item.fields[1].type), defined: levels.defined, item };
}

function structNode({ children }: Tree, levels: Levels): StructNode | undefined {
  const fields = children.map((child) => fieldNode(child, levels));
  if (!fields.every((field) => field !== undefined)) return undefined;
  const type = rowOf(fields.map((field, index) => ({ name: children[index].element.name, type: field.type })));
  return { kind: "struct", type, defined: levels.defined, fields };
}

function inList({ defined, repeated }: Levels): Levels {
  return { defined: defined + 1, repeated: repeated + 1 };
}
