import type { Settings } from "../../options/option.js";
import { BROADCAST_THRESHOLD } from "../../options/planner-options.js";
import { perNode } from "../columns.js";
import { splitJoinCondition } from "../conditions.js";
import type { Join, Plan } from "../plan.js";
import { inputsOf } from "../tree.js";
import { type Estimate, rowBytes } from "./estimate.js";

/** Roughly what the runtime spends, in nanoseconds per row unless the name says otherwise. */
const NS = { step: 2, match: 10, build: 15, group: 15, sort: 200, exchange: 35, exchangedByte: 0.5, stage: 1e6 };

export interface Size {
  readonly rows: number;
  readonly rowBytes: number;
}

export interface JoinStrategy {
  readonly build: "left" | "right";
  /** If not, both sides are partitioned by the keys. */
  readonly broadcast: boolean;
  /** Without that of the rows that the join gives. */
  readonly cost: number;
}

export function sizeOf(estimate: Estimate): Size {
  return { rows: estimate.rows, rowBytes: rowBytes(estimate) };
}

/** Prices plans in nanoseconds of one core. */
export class CostModel {
  private readonly broadcastBytes: number;

  constructor(
    private readonly estimate: (plan: Plan) => Estimate,
    settings: Settings,
    private readonly cores: number,
  ) {
    this.broadcastBytes = BROADCAST_THRESHOLD.read(settings);
  }

  /** The whole plan's cost, but for the sources of its shared nodes. */
  readonly total: (plan: Plan) => number = perNode((plan) =>
    inputsOf(plan).reduce((sum, input) => sum + this.total(input), this.own(plan)),
  );

  /** The cost of persisting a plan's rows for another stage. */
  handOver(plan: Plan): number {
    return exchange(sizeOf(this.estimate(plan))) + NS.stage;
  }

  strategyOf(plan: Join): JoinStrategy {
    const [left, right] = [plan.left, plan.right].map((side) => sizeOf(this.estimate(side)));
    return this.chooseStrategy(plan.type, left, right, splitJoinCondition(plan).keys.length > 0);
  }

  join(type: Join["type"], left: Size, right: Size, hasKeys: boolean, rows: number): number {
    return this.chooseStrategy(type, left, right, hasKeys).cost + rows * NS.match;
  }

  private chooseStrategy(type: Join["type"], left: Size, right: Size, hasKeys: boolean): JoinStrategy {
    const comparisons = hasKeys ? 0 : left.rows * right.rows * NS.step;
    const options: JoinStrategy[] = [];
    for (const build of type === "mark" || type === "single" ? (["right"] as const) : (["right", "left"] as const)) {
      const [built, probing] = build === "right" ? [right, left] : [left, right];
      const common = comparisons + exchange(built) + probing.rows * NS.step;
      // A side whose unmatched rows count must not be in several tasks at once.
      const mayRepeat = type === "inner" || (build === "right" && type !== "full");
      if (mayRepeat && (!hasKeys || built.rows * built.rowBytes <= this.broadcastBytes)) {
        options.push({ build, broadcast: true, cost: common + built.rows * NS.build * this.cores });
      }
      if (hasKeys || type === "full") {
        options.push({ build, broadcast: false, cost: common + built.rows * NS.build + exchange(probing) + NS.stage });
      }
    }
    return options.reduce((best, option) => (option.cost < best.cost ? option : best));
  }

  private own(plan: Plan): number {
    const { rows } = this.estimate(plan);
    switch (plan.kind) {
      case "scan":
        return rows * NS.step + NS.stage;
      case "join":
        return this.strategyOf(plan).cost + rows * NS.match;
      case "aggregate":
        return this.estimate(plan.input).rows * NS.group + rows * NS.build + this.handOver(plan);
      case "over":
      case "sort":
        return rows * NS.sort + this.handOver(plan);
      case "top-n":
        return this.estimate(plan.input).rows * NS.group + this.handOver(plan);
      default:
        return rows * NS.step;
    }
  }
}

function exchange({ rows, rowBytes }: Size): number {
  return rows * (NS.exchange + rowBytes * NS.exchangedByte);
}
