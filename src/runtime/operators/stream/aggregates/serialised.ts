import { deserialize, serialize } from "node:v8";
import { messageOf } from "../../../../common/errors.js";
import type { Column } from "../../../../data/batch.js";
import { readRows } from "../../../../data/read.js";
import { BYTES } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import { type AggregateCode, UserGroup } from "../../../../functions/user/aggregate.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import { RowCodec } from "../../../state/row-codec.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator, TakenRows } from "./aggregator.js";

/** A user's aggregate. Its state is kept in V8's serialisation format, which has a version that later Nodes read. */
export class Serialised implements Aggregator {
  private readonly rowCounts: NumberCell;
  private readonly states: RowCell;
  private readonly arguments: RowCodec;

  constructor(
    table: Table,
    private readonly code: AggregateCode,
  ) {
    this.rowCounts = table.number();
    this.states = table.row([BYTES]);
    this.arguments = new RowCodec(code.declared.parameters);
  }

  add(entry: number, args: Encoded, sign: number): void {
    const group = this.load(entry);
    group.add(this.arguments.decode(args), sign);
    this.store(entry, group);
  }

  /** Each state is read and written once for the whole batch. */
  addColumns({ entries, signs }: TakenRows, columns: readonly Column[]): boolean {
    const groups = new Map<number, UserGroup>();
    readRows({ length: signs.length, columns }, this.code.declared.parameters).forEach((values, row) => {
      if (signs[row] === 0) return;
      const group = groups.get(entries[row]) ?? this.load(entries[row]);
      groups.set(entries[row], group);
      group.add(values, signs[row]);
    });
    for (const [entry, group] of groups) this.store(entry, group);
    return true;
  }

  merge(entry: number, source: number): void {
    const group = this.load(entry);
    group.merge(this.load(source));
    this.store(entry, group);
  }

  result(entry: number): Value {
    return this.load(entry).result();
  }

  private load(entry: number): UserGroup {
    const rows = this.rowCounts.get(entry);
    if (rows === 0) return new UserGroup(this.code);
    // A copy, since the typed arrays of a state are views of the bytes that it was read from.
    const bytes = new Uint8Array(this.states.values(entry)[0] as Uint8Array);
    return new UserGroup(
      this.code,
      rows,
      this.guarded("read", () => deserialize(bytes) as unknown),
    );
  }

  private store(entry: number, { rows, state }: UserGroup): void {
    const { states } = this;
    this.rowCounts.set(entry, rows);
    if (rows === 0) states.clear(entry);
    else states.set(entry, states.codec.encodeValues([this.guarded("stored", () => serialize(state))]));
  }

  private guarded<Result>(verb: string, action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      throw this.code.failure(`has a state that cannot be ${verb}: ${messageOf(error)}`);
    }
  }
}
