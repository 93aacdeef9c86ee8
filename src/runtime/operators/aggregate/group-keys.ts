import type { Column } from "../../../data/batch.js";
import { columnOf, NumberBuilder } from "../../../data/builders.js";
import { comparerOf } from "../../../data/compare.js";
import { heapBytesOf } from "../../../data/heap.js";
import { type SqlType, storageOf } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { boxed, isSafe, type Operand, unlessNull } from "../../../expr/code/operand.js";
import type { GroupTable } from "./group-table.js";
import { TextKeys } from "./text-keys.js";

/** Keeps one part of each group's key. */
export interface KeyStore {
  /** What it keeps outside the table's cells: in buffers, and on the JavaScript heap. */
  readonly bufferBytes?: number;
  readonly heapBytes?: number;
  equalsCode(writer: FunctionWriter, group: string, key: Operand): string;
  writeStore(writer: FunctionWriter, group: string, key: Operand): void;
  /** Gives the keys of all groups, and forgets them. */
  take(): Column;
}

export function keyStore(type: SqlType, table: GroupTable): KeyStore {
  switch (storageOf(type)) {
    case "boolean":
    case "exact":
      return new ExactKeys(table);
    case "text":
    case "binary":
      return new TextKeys(table);
    default:
      return new BoxedKeys(type);
  }
}

const NULL_KEY = Infinity;
const BIG_KEY = -Infinity;

/** In a cell. Values that are not safe integers are kept aside. */
class ExactKeys implements KeyStore {
  private readonly cell: number;
  private readonly big: bigint[] = [];

  constructor(private readonly table: GroupTable) {
    this.cell = table.addCells(1);
  }

  get heapBytes(): number {
    return this.big.length * heapBytesOf(0n);
  }

  equalsCode(writer: FunctionWriter, group: string, key: Operand): string {
    const same = `${this.table.cellCode(writer, group, this.cell)} === ${cellValue(key)}`;
    if (!mayBeBig(key)) return `(${same})`;
    return `(${same} && (${cellValue(key)} !== ${BIG_KEY} || ${writer.bind(this.big, "big")}[${group}] === ${key.value}))`;
  }

  writeStore(writer: FunctionWriter, group: string, key: Operand): void {
    const cell = this.table.cellCode(writer, group, this.cell);
    writer.line(`${cell} = ${cellValue(key)} + 0;`);
    if (mayBeBig(key))
      writer.line(`if (${cell} === ${BIG_KEY}) ${writer.bind(this.big, "big")}[${group}] = ${key.value};`);
  }

  take(): Column {
    const plain = this.table.wholeNumbersAt(this.cell);
    if (this.big.length === 0 && !plain.values.includes(NULL_KEY)) return plain;
    const builder = new NumberBuilder(false);
    for (let group = 0; group < this.table.count; group++) {
      const key = this.table.cell(group, this.cell) + 0;
      if (key === NULL_KEY) builder.appendNull();
      else if (key === BIG_KEY) builder.appendExact(this.big[group]);
      else builder.appendNumber(key);
    }
    this.big.length = 0;
    return builder.finish();
  }
}

function mayBeBig(key: Operand): boolean {
  return storageOf(key.type) === "exact" && !isSafe(key);
}

/** Code for the number that stands for a boolean or exact key. */
export function cellValue(key: Operand): string {
  const number = storageOf(key.type) === "boolean" ? `(${key.value} ? 1 : 0)` : key.value;
  return unlessNull(
    key.isNull,
    mayBeBig(key) ? `(typeof ${number} === "bigint" ? ${BIG_KEY} : ${number})` : number,
    `${NULL_KEY}`,
  );
}

/** Floating-point and nested keys, as plain values. */
class BoxedKeys implements KeyStore {
  private readonly values: Value[] = [];
  private weighed = { values: 0, bytes: 0 };

  constructor(private readonly type: SqlType) {}

  get heapBytes(): number {
    const { weighed, values } = this;
    while (weighed.values < values.length) weighed.bytes += heapBytesOf(values[weighed.values++]);
    return weighed.bytes;
  }

  equalsCode(writer: FunctionWriter, group: string, key: Operand): string {
    const compare = writer.bind(comparerOf(this.type), "compare");
    return `(${compare}(${writer.bind(this.values, "keys")}[${group}], ${boxed(key)}) === 0)`;
  }

  writeStore(writer: FunctionWriter, _group: string, key: Operand): void {
    writer.line(`${writer.bind(this.values, "keys")}.push(${boxed(key)});`);
  }

  take(): Column {
    this.weighed = { values: 0, bytes: 0 };
    return columnOf(this.type, this.values.splice(0));
  }
}
