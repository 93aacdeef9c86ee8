import { DataError } from "../../../common/errors.js";
import { BOOLEAN, isFloating } from "../../../data/types.js";
import type { FunctionWriter } from "../../../expr/code/function-writer.js";
import { asKey, equalKeys, hashKeys } from "../../../expr/code/key-code.js";
import { anyNull, NEVER, type Operand, operand } from "../../../expr/code/operand.js";
import type { HashJoinOperator } from "../../../planner/operators.js";
import type { Step } from "../../codegen/pipeline.js";
import type { RowCode } from "../../codegen/row-code.js";
import type { Sieve } from "../../codegen/sieves/sieve.js";
import type { KeyBitmap } from "./join-index.js";
import { type JoinTable, padsProbeRows } from "./join-table.js";
import { keyFilterSieve } from "./key-filter.js";

/** The probe side of a hash join, as a step of a fused loop. */
export class Probe implements Step {
  readonly fanOut: number;

  constructor(
    private readonly join: HashJoinOperator,
    private readonly table: JoinTable,
    /** Set to 1 for each build row that finds a match, where the join has to know. */
    private readonly matched: Uint8Array | null,
  ) {
    const { longestChain } = table.index;
    if (join.type === "semi") this.fanOut = Math.min(longestChain, 1);
    else if (join.type === "anti" || join.type === "mark" || join.type === "single") this.fanOut = 1;
    else this.fanOut = Math.max(longestChain, padsProbeRows(join) ? 1 : 0);
  }

  get work(): number {
    return Math.max(this.table.index.longestChain, 1);
  }

  /** A join that drops the rows without a match can tell most of them by the index alone. */
  get sieves(): Sieve[] {
    const { type, keys } = this.join;
    if (keys.length === 0 || type === "anti" || type === "mark" || padsProbeRows(this.join)) return [];
    const { index } = this.table;
    const columns = keys.map((key) => key.probe);
    if ("bits" in index && !keys[index.key].nullsEqual) {
      const { min, bits } = index;
      const write = ({ writer, compiler, skip }: RowCode): string => {
        const offset = writeOffset(writer, index, compiler.compile(columns[index.key]), skip);
        return `((${writer.bind(bits, "bits")}[${offset} >> 5] >> ${offset}) & 1)`;
      };
      return [{ columns: [columns[index.key]], write, integerTest: { kind: "members", min, bits } }];
    }
    const write = ({ writer, compiler, skip }: RowCode): string => {
      const operands = columns.map((column) => compiler.compile(column));
      const { present, head } = this.writeFind(writer, operands, skip);
      return present ?? `(~${head} >>> 31)`;
    };
    const filters = index.kind === "hash" ? index.filters : [];
    const filtering = filters.map((filter) => keyFilterSieve(filter, columns[filter.key]));
    return filters.length === keys.length ? filtering : [...filtering, { columns, write }];
  }

  write(row: RowCode): void {
    const { writer } = row;
    const keys = this.join.keys.map((key) => row.compiler.compile(key.probe));
    const match = this.writeLookup(row, keys);
    const seek = (): void => this.writeSeek(row, keys, match);
    const advance = `${match} = ${writer.bind(this.table.index.next, "next")}[${match}]`;
    const orNullRow = (): string =>
      writer.constant(`${match} < 0 ? ${writer.bind(this.table.length)} : ${match}`, "joined");
    switch (this.join.type) {
      case "semi":
      case "anti":
        seek();
        return writer.line(`if (${match} ${this.join.type === "semi" ? "<" : ">="} 0) ${row.skip}`);
      case "mark":
        seek();
        return row.addComputed(this.join.mark!, operand(BOOLEAN, NEVER, `(${match} >= 0)`));
      case "single": {
        seek();
        const joined = orNullRow();
        writer.block(`if (${match} >= 0)`, () => {
          writer.line(`${advance};`);
          seek();
          writer.line(`if (${match} >= 0) ${writer.bind(refuseSecondRow)}();`);
        });
        return this.addBuildRow(row, joined);
      }
      case "probe-outer":
      case "full": {
        const first = writer.variable("true", "first");
        row.loop(`for (; ${first} || ${match} >= 0; ${first} = false, ${match} >= 0 && (${advance}))`);
        seek();
        writer.line(`if (${match} < 0 && !${first}) break;`);
        return this.addBuildRow(row, orNullRow());
      }
      default:
        if (this.table.index.longestChain > 1) row.loop(`for (; ${match} >= 0; ${advance})`);
        else writer.line(`if (${match} < 0) ${row.skip}`);
        this.writeChecks(row, keys, match, row.skip);
        this.addBuildRow(row, match);
        if (this.join.type === "build-semi" || this.join.type === "build-anti") writer.line(row.skip);
    }
  }

  /** A variable that holds the first row of the key's chain, or -1. */
  private writeLookup({ writer }: RowCode, keys: readonly Operand[]): string {
    const match = writer.variable("-1", "match");
    writer.escapable((miss) => {
      const { present, head } = this.writeFind(writer, keys, miss);
      writer.line(`${present === null ? "" : `if (${present} !== 0) `}${match} = ${head};`);
    });
    return match;
  }

  /** Runs `miss` for a key that is NULL or out of range. `head` may only be read where `present` is absent or 1. */
  private writeFind(
    writer: FunctionWriter,
    keys: readonly Operand[],
    miss: string,
  ): { present: string | null; head: string } {
    const { index } = this.table;
    const heads = writer.bind(index.heads, "heads");
    const unmatchable = anyNull(keys.filter((_, key) => !this.join.keys[key].nullsEqual));
    if (unmatchable !== NEVER) writer.line(`if (${unmatchable}) ${miss}`);
    if (index.kind === "one-chain") return { present: null, head: `${heads}[0]` };
    if (index.kind === "hash") {
      return { present: null, head: `${heads}[${hashKeys(writer, keys)} >>> ${writer.bind(index.shift, "shift")}]` };
    }
    const offset = writeOffset(writer, index, keys[index.key], miss);
    if (index.kind === "range" && index.bitsBeforeWord === null) return { present: null, head: `${heads}[${offset}]` };
    const word = writer.constant(`${writer.bind(index.bits, "bits")}[${offset} >> 5]`, "word");
    const present = `((${word} >> ${offset}) & 1)`;
    if (index.kind === "set") return { present, head: "0" };
    const before = `${writer.bind(index.bitsBeforeWord, "ranks")}[${offset} >> 5]`;
    const rank = `((${before} + countBits(${word} & ~(-1 << ${offset}))) | 0)`;
    return { present, head: index.kind === "sorted" ? rank : `${heads}[${rank}]` };
  }

  /** Moves `match` along its chain to the next row that passes the checks, or to -1. */
  private writeSeek(row: RowCode, keys: readonly Operand[], match: string): void {
    const { writer } = row;
    const label = writer.name("seek");
    const next = writer.bind(this.table.index.next, "next");
    writer.block(`${label}: for (; ${match} >= 0; ${match} = ${next}[${match}])`, () => {
      this.writeChecks(row, keys, match, `continue ${label};`);
      writer.line("break;");
    });
  }

  /** Runs `reject` unless the candidate truly matches. */
  private writeChecks(row: RowCode, keys: readonly Operand[], match: string, reject: string): void {
    const { writer, compiler } = row;
    const { index } = this.table;
    this.addBuildRow(row, match);
    this.join.keys.forEach(({ build, nullsEqual }, key) => {
      if ("bits" in index && index.key === key) return;
      const sides = [keys[key], compiler.compile(build)].map((side) => asKey(writer, side));
      const [ours, theirs] = nullsEqual ? sides : sides.map((side) => ({ ...side, isNull: NEVER }));
      // `=` does not hold between NaNs, though grouping puts them together.
      const equal =
        isFloating(build.type) && !nullsEqual ? `(${ours.value} === ${theirs.value})` : equalKeys(ours, theirs);
      writer.line(`if (!${equal}) ${reject}`);
    });
    if (this.join.residual !== null) compiler.require(this.join.residual, reject);
    if (this.matched !== null) writer.line(`${writer.bind(this.matched, "matched")}[${match}] = 1;`);
  }

  private addBuildRow(row: RowCode, position: string): void {
    row.addSource({ batch: this.table.rows, isInput: false, position }, this.join.buildColumns);
  }
}

/** A variable that holds the key's distance from the least in the index. Runs `miss` if it is NULL or out of range. */
function writeOffset(writer: FunctionWriter, index: KeyBitmap, { isNull, value }: Operand, miss: string): string {
  if (isNull !== NEVER) writer.line(`if (${isNull}) ${miss}`);
  const key = writer.constant(value, "key");
  const min = writer.bind(index.min, "min");
  writer.line(`if (${key} < ${min} || ${key} > ${writer.bind(index.max, "max")}) ${miss}`);
  return writer.constant(`(${key} - ${min}) | 0`, "offset");
}

export function refuseSecondRow(): never {
  throw new DataError("A scalar subquery gave more than one row.");
}
