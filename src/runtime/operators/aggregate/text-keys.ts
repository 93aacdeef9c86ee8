import { narrowed } from "../../../data/arrays.js";
import type { BytesColumn, Column, DictionaryColumn, NumberArray, Validity } from "../../../data/batch.js";
import { DictionaryMerger } from "../../../data/dictionaries.js";
import { spanOperand } from "../../../expr/code/column-operand.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { asKey, equalKeys, viewOfSpan } from "../../../expr/code/key-code.js";
import { NEVER, type Operand } from "../../../expr/code/operand.js";
import { writeAppend } from "../../codegen/emit.js";
import type { KeyStore } from "./group-keys.js";
import type { GroupTable } from "./group-table.js";

const NULL_ENTRY = -1;

/**
 * Text or binary, as a cell that holds a position in a list of entries. Groups whose keys came from small dictionaries
 * share their entries, so such keys are neither copied nor compared byte by byte, and leave as codes again.
 */
export class TextKeys implements KeyStore {
  private readonly cell: number;
  private readonly merger = new DictionaryMerger();

  constructor(private readonly table: GroupTable) {
    this.cell = table.addCells(1);
  }

  get bufferBytes(): number {
    const { offsets, length } = this.merger.entries;
    return offsets[length] + offsets.BYTES_PER_ELEMENT * length;
  }

  equalsCode(writer: FunctionWriter, group: string, key: Operand): string {
    const entries = writer.bind(this.merger.entries, "entries");
    const entry = `(${this.table.cellCode(writer, group, this.cell)} | 0)`;
    const span = {
      bytes: `${entries}.bytes`,
      start: `${entries}.offsets[${entry}]`,
      end: `${entries}.offsets[${entry} + 1]`,
    };
    const view = viewOfSpan(writer, key);
    if (view !== undefined) {
      const { start, end } = key.span!;
      const sameLength = `${end} - ${start} === ${span.end} - ${span.start}`;
      const same = `${sameLength} && sameBytes(${view}, ${start}, ${entries}.view, ${span.start}, ${end} - ${start})`;
      return `(${entry} === ${NULL_ENTRY} ? ${key.isNull} : !${key.isNull} && ${same})`;
    }
    const equal = equalKeys(asKey(writer, key), spanOperand(key.type, `(${entry} === ${NULL_ENTRY})`, span));
    const shared = this.sharedEntry(writer, key);
    return shared === undefined ? equal : `((!${key.isNull} && ${entry} === ${shared}) || ${equal})`;
  }

  writeStore(writer: FunctionWriter, group: string, key: Operand): void {
    const cell = this.table.cellCode(writer, group, this.cell);
    const shared = this.sharedEntry(writer, key);
    writer.block(`if (${key.isNull}) ${cell} = ${NULL_ENTRY}; else`, () => {
      const [entries, view] = [writer.bind(this.merger.entries, "entries"), viewOfSpan(writer, key)];
      writer.line(`${cell} = ${shared ?? `${entries}.length`};`);
      if (view !== undefined) writer.line(`${entries}.appendViewed(${view}, ${key.span!.start}, ${key.span!.end});`);
      else if (shared === undefined) writeAppend(writer, this.merger.entries, { ...key, isNull: NEVER });
    });
  }

  take(): Column {
    const positions = this.table.wholeNumbersAt(this.cell).values;
    const validity = positions.includes(NULL_ENTRY) ? takeNulls(positions) : null;
    const isOneEach = validity === null && this.merger.isEmpty;
    // A dictionary needs an entry even if every key is NULL.
    if (!isOneEach && this.merger.entries.length === 0) this.merger.entries.appendText("");
    const dictionary: BytesColumn = this.merger.finish();
    if (isOneEach) return dictionary;
    return { encoding: "dictionary", validity, codes: narrowed(positions) as DictionaryColumn["codes"], dictionary };
  }

  private sharedEntry(writer: FunctionWriter, { coded }: Operand): string | undefined {
    if (coded?.small !== true) return undefined;
    return `${writer.hoist(`${writer.bind(this.merger, "merger")}.add(${coded.dictionary})`, "shared")}[${coded.code}]`;
  }
}

/** Says which positions are not NULL, and makes the others point at some entry. */
function takeNulls(positions: NumberArray): Validity {
  const validity = new Uint8Array((positions.length + 7) >> 3);
  for (let group = 0; group < positions.length; group++) {
    if (positions[group] === NULL_ENTRY) positions[group] = 0;
    else validity[group >> 3] |= 1 << (group & 7);
  }
  return validity;
}
