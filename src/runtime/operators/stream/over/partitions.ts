import { SqlError } from "../../../../common/errors.js";
import type { WindowCall } from "../../../../expr/expr.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import { findWindowFunction } from "../../../../functions/registry.js";
import type { NumberCell } from "../../../state/cells.js";
import type { KeyTable } from "../../../state/key-table.js";
import { FramedCall } from "./framed-call.js";
import { Lag } from "./lag.js";
import type { Place, RunningCall } from "./running-call.js";

/** What each key keeps of the rows that have been given. */
export class Partitions {
  readonly calls: readonly RunningCall[];
  readonly lastTimes: NumberCell;
  private readonly rowCounts: NumberCell;
  private readonly timeCounts: NumberCell;
  private readonly place: Place = { time: 0, rowNumber: 0, rank: 0, denseRank: 0 };

  constructor(
    readonly keys: KeyTable,
    calls: readonly WindowCall[],
    context: FunctionContext,
  ) {
    this.lastTimes = keys.number(-Infinity);
    this.rowCounts = keys.number();
    this.timeCounts = keys.number();
    this.calls = calls.map((call) => runningCall(call, keys, context));
  }

  /** Moves on to the key's rows of a later time. */
  startPeers(key: number, time: number): void {
    this.lastTimes.set(key, time);
    this.place.time = time;
    this.place.rank = this.rowCounts.get(key) + 1;
    this.place.denseRank = this.timeCounts.add(key, 1);
  }

  nextRow(key: number): Place {
    this.place.rowNumber = this.rowCounts.add(key, 1);
    return this.place;
  }
}

function runningCall(call: WindowCall, keys: KeyTable, context: FunctionContext): RunningCall {
  switch (findWindowFunction(call.name)?.name) {
    case undefined:
      return new FramedCall(call, keys, context);
    case "ROW_NUMBER":
      return { result: (_key, _args, place) => place.rowNumber };
    case "RANK":
      return { result: (_key, _args, place) => place.rank };
    case "DENSE_RANK":
      return { result: (_key, _args, place) => place.denseRank };
    case "LAG":
      return new Lag(call, keys);
    default:
      throw new SqlError(`${call.name} needs all the rows of its partition, so a stream cannot have it.`);
  }
}
