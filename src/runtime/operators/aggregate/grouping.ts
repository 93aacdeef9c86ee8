import type { BytesColumn, Column } from "../../../data/batch.js";
import type { Lease } from "../../../data/memory.js";
import type { SqlType } from "../../../data/types.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { hashKeys } from "../../../expr/code/key-code.js";
import { NEVER, type Operand } from "../../../expr/code/operand.js";
import { keyStore, type KeyStore } from "./group-keys.js";
import { GroupTable } from "./group-table.js";

/** Two small dictionaries have at most 65,536 combinations. */
const MAX_CODED_KEYS = 2;

/** Finds, in generated code, the group that a key belongs to, and starts one for a new key. */
export class Grouping {
  readonly table: GroupTable;
  private readonly stores: readonly KeyStore[];
  private coded: { readonly dictionaries: readonly BytesColumn[]; readonly groups: Int32Array } | null = null;

  constructor(types: readonly SqlType[], memory: Lease) {
    this.table = new GroupTable(memory);
    this.stores = types.map((type) => keyStore(type, this.table));
  }

  /** A variable that holds the group's number. */
  writeLookup(writer: FunctionWriter, keys: readonly Operand[]): string {
    const group = writer.variable("0", "group");
    const codes = keys.flatMap((key) => (key.coded?.small === true && key.isNull === NEVER ? [key.coded] : []));
    if (codes.length < keys.length || codes.length > MAX_CODED_KEYS) {
      this.writeSearch(writer, keys, group, "break;");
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
      this.writeSearch(writer, keys, group, "break;");
      writer.line(`${known} = ${group};`);
    });
    return group;
  }

  /** Runs the statement `repeated`, which must jump elsewhere, if the key has been seen before. */
  writeFirstSight(writer: FunctionWriter, keys: readonly Operand[], repeated: string): void {
    this.writeSearch(writer, keys, writer.variable("0", "group"), repeated);
  }

  /** Called by generated code. */
  groupsByCode(dictionaries: readonly BytesColumn[]): Int32Array {
    if (this.coded === null || this.coded.dictionaries.some((known, index) => known !== dictionaries[index])) {
      const combinations = dictionaries.reduce((product, { offsets }) => product * (offsets.length - 1), 1);
      this.coded = { dictionaries, groups: new Int32Array(combinations).fill(-1) };
    }
    return this.coded.groups;
  }

  /** Gives the keys of all groups, and forgets the groups. */
  take(): Column[] {
    const keys = this.stores.map((store) => store.take());
    this.table.clear();
    this.coded = null;
    return keys;
  }

  private writeSearch(writer: FunctionWriter, keys: readonly Operand[], group: string, found: string): void {
    const { table, stores } = this;
    const hash = hashKeys(writer, keys);
    const [slots, hashes] = [table.field(writer, "slots"), table.field(writer, "hashes")];
    const mask = writer.hoistInteger(`${slots}.length - 1`, "mask");
    const slot = writer.variable(`${hash} >>> ${table.field(writer, "shift")}`, "slot");
    writer.block(`for (; ; ${slot} = (${slot} + 1) & ${mask})`, () => {
      writer.block(`if ((${group} = ${slots}[${slot}] - 1) < 0)`, () => {
        writer.line(`${group} = ${table.field(writer, "counter")}[0]++;`);
        writer.line(`${slots}[${slot}] = ${group} + 1; ${hashes}[${group}] = ${hash};`);
        stores.forEach((store, index) => store.writeStore(writer, group, keys[index]));
        writer.line("produced++; break;");
      });
      const tests = stores.map((store, index) => store.equalsCode(writer, group, keys[index]));
      if (keys.some((key) => key.span !== undefined)) tests.unshift(`${hashes}[${group}] === ${hash}`);
      writer.line(`if (${tests.join(" && ")}) ${found}`);
    });
  }
}
