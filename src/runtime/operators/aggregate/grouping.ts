import type { BytesColumn, Column } from "../../../data/batch.js";
import type { Lease } from "../../../data/memory.js";
import { type SqlType, storageOf } from "../../../data/types.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { hashKeys } from "../../../expr/code/key-code.js";
import { NEVER, type Operand } from "../../../expr/code/operand.js";
import type { KeyRange } from "../../../planner/operators.js";
import { COUNT_PRODUCED } from "../../codegen/row-code.js";
import { cellValue, keyStore, type KeyStore } from "./group-keys.js";
import { GroupTable } from "./group-table.js";
import type { SearchPause } from "./search-pause.js";

/** Two small dictionaries have at most 65,536 combinations. */
const MAX_CODED_KEYS = 2;

/** Finds, in generated code, the group that a key belongs to, and starts one for a new key. */
export class Grouping {
  readonly table: GroupTable;
  private readonly stores: readonly KeyStore[];
  private coded: { readonly dictionaries: readonly BytesColumn[]; readonly groups: Int32Array } | null = null;

  constructor(
    types: readonly SqlType[],
    memory: Lease,
    private readonly keyRange?: KeyRange,
    private readonly pause?: SearchPause,
  ) {
    this.table = new GroupTable(memory, keyRange?.size);
    this.stores = types.map((type) => keyStore(type, this.table));
  }

  /** What the keys take outside the table. */
  keyBytes(where: "bufferBytes" | "heapBytes"): number {
    return this.stores.reduce((bytes, store) => bytes + (store[where] ?? 0), 0);
  }

  /** A variable that holds the group's number. */
  writeLookup(writer: FunctionWriter, keys: readonly Operand[]): string {
    const group = writer.variable("0", "group");
    if (this.keyRange !== undefined) {
      this.writeRangeLookup(writer, keys[0], group, this.keyRange);
      return group;
    }
    const codes = keys.flatMap((key) => (key.coded?.small === true && key.isNull === NEVER ? [key.coded] : []));
    if (codes.length < keys.length || codes.length > MAX_CODED_KEYS) {
      this.writeSearch(writer, keys, group);
      return group;
    }
    // Keys that are all codes of small dictionaries are searched for once per combination of codes.
    const dictionaries = codes.map((code) => code.dictionary).join(", ");
    const groups = writer.hoist(`${writer.bind(this, "grouping")}.groupsByCode([${dictionaries}])`, "groupsByCode");
    const [first, second] = codes;
    const entries = (dictionary: string): string => writer.hoistInteger(`${dictionary}.offsets.length - 1`, "entries");
    const combined = second
      ? `(Math.imul(${first.code}, ${entries(second.dictionary)}) + ${second.code}) | 0`
      : first.code;
    const known = `${groups}[${writer.constant(combined, "combination")}]`;
    writer.block(`if ((${group} = ${known}) < 0)`, () => {
      this.writeSearch(writer, keys, group);
      writer.line(`${known} = ${group};`);
    });
    return group;
  }

  /** Runs the statement `repeated`, which must jump elsewhere, if the key has been seen before. */
  writeFirstSight(writer: FunctionWriter, keys: readonly Operand[], repeated: string): void {
    const count = `${this.table.field(writer, "counter")}[0]`;
    const before = writer.constant(count, "before");
    this.writeSearch(writer, keys, writer.variable("0", "group"));
    writer.line(`if (${count} === ${before}) ${repeated}`);
  }

  /** Called by generated code. */
  groupsByCode(dictionaries: readonly BytesColumn[]): Int32Array {
    if (this.coded === null || this.coded.dictionaries.some((known, index) => known !== dictionaries[index])) {
      const combinations = dictionaries.reduce((product, { offsets }) => product * (offsets.length - 1), 1);
      this.coded = { dictionaries, groups: new Int32Array(combinations).fill(-1) };
    }
    return this.coded.groups;
  }

  /** The groups that have rows, if some fixed ones may have none. The key's cell, which is the first, tells. */
  groupsWithRows(): Int32Array | null {
    return this.keyRange === undefined ? null : this.table.groupsThatWrote(0);
  }

  /** Gives the keys of all groups, and forgets the groups. */
  take(): Column[] {
    const keys = this.stores.map((store) => store.take());
    this.table.clear();
    this.coded = null;
    return keys;
  }

  /** A key in its expected range has a fixed group, and is neither searched for nor compared. */
  private writeRangeLookup(writer: FunctionWriter, key: Operand, group: string, { min, size }: KeyRange): void {
    const offset = writer.constant(`${cellValue(key)} - ${writer.bind(min, "min")}`, "offset");
    writer.block(`if (${offset} >= 0 && ${offset} < ${writer.bind(size, "size")})`, () => {
      writer.line(`${group} = ${offset} | 0;`);
      this.stores[0].writeStore(writer, group, key);
    });
    writer.block("else", () => this.writeSearch(writer, [key], group));
  }

  /** While keys ascend, a row belongs either to the latest group or to a new one, and no search is needed. */
  private writeSearch(writer: FunctionWriter, keys: readonly Operand[], group: string): void {
    const { table, stores, pause } = this;
    const counter = table.field(writer, "counter");
    const isUnlisted = `${group} >= ${counter}[1]`;
    const isEqual = stores.map((store, index) => store.equalsCode(writer, group, keys[index])).join(" && ");
    writer.line(`${group} = ${counter}[0] - 1;`);
    writer.block(`if (!(${isUnlisted} && ${isEqual}))`, () => {
      const hash = writer.variable("0", "hash");
      if (pause !== undefined) writer.line(`if (${pause.isOnCode(writer)}) ${group} = -1; else`);
      writer.block("", () => {
        writer.line(`${hash} = ${hashKeys(writer, keys)};`);
        const leading = keys.find((key) => storageOf(key.type) === "exact");
        if (leading !== undefined) {
          const [value, highest] = [writer.constant(cellValue(leading)), `${table.field(writer, "highest")}[0]`];
          writer.line(`if (${value} > ${highest}) { ${highest} = ${value}; ${group} = -1; } else`);
        }
        writer.block("", () => {
          table.writeMakeSearchable(writer);
          const sameHash = `${table.field(writer, "hashes")}[${group}] === ${hash}`;
          table.writeProbe(writer, hash, group, keys.some((key) => key.span) ? `${sameHash} && ${isEqual}` : isEqual);
          if (pause !== undefined) writer.line(`if (${group} >= 0) ${pause.countFoundCode(writer)}`);
        });
      });
      writer.block(`if (${group} < 0)`, () => {
        writer.line(
          `${group} = ${counter}[0]++; ${table.field(writer, "hashes")}[${group}] = ${hash}; ${COUNT_PRODUCED}`,
        );
        stores.forEach((store, index) => store.writeStore(writer, group, keys[index]));
      });
    });
  }
}
