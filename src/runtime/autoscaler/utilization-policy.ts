import { required } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import { autoscaler, utilization } from "../../options/autoscaler-options.js";
import type { Settings } from "../../options/option.js";
import type { PolicyAnswer, PolicyInput, RescalingPolicy, VertexLoad } from "./policy.js";

/** A source under backlog is trusted to be this much faster than it has shown, and no more. */
const OBSERVED_RATE_MARGIN = 1.15;
/** A source that is held back for this share of its time, and cannot tell its lag, has more to give than it shows. */
const THROTTLED = 0.1;

/** In records a second: what keeps arriving, and what it would take on top of that to work the backlog off in time. */
interface Demand {
  readonly steady: number;
  readonly catchUp: number;
}

interface Advice {
  readonly parallelism: number;
  readonly why: string;
}

/**
 * The formula of Flink's autoscaler (FLIP-271, after DS2). Demand starts at the sources and flows down the graph, so
 * that one decision sizes every vertex, even those that a bottleneck above them keeps idle.
 */
export class UtilizationPolicy implements RescalingPolicy {
  private readonly bounds: { readonly min: number; readonly target: number; readonly max: number };
  /** By vertex: since when it has had too many tasks, and the most that it has needed since. */
  private readonly surpluses = new Map<number, { readonly sinceMs: number; readonly parallelism: number }>();

  constructor(private readonly settings: Settings) {
    const target = utilization.target.read(settings);
    const min = utilization.min.read(settings) ?? Math.max(0, target - 0.3);
    const max = utilization.max.read(settings) ?? Math.min(1, target + 0.2);
    if (min > target || target > max) {
      const [low, high] = [utilization.min.key, utilization.max.key];
      throw new SqlError(`Option '${utilization.target.key}' (${target}) must lie between '${low}' and '${high}'.`);
    }
    this.bounds = { min, target, max };
  }

  decide({ nowMs, windowMs, vertices }: PolicyInput): PolicyAnswer {
    if (windowMs < autoscaler.window.read(this.settings)) return { targets: {}, reason: "Still measuring." };
    const hasBacklog = vertices.some((vertex) => this.isBehind(vertex));
    const isThrottled = vertices.some((v) => v.inputs.length === 0 && v.lag === null && v.backPressured > THROTTLED);
    const band = { min: hasBacklog || isThrottled ? 0 : this.bounds.min, max: hasBacklog ? 1 : this.bounds.max };
    const demands = this.demandsOf(vertices);
    const targets: Record<number, number> = {};
    const reasons = vertices.map((vertex) => {
      const { parallelism, why } = this.advise(vertex, required(demands, vertex.id), band);
      const target = this.afterDelay(vertex, parallelism, nowMs);
      if (target !== vertex.wantedParallelism) targets[vertex.id] = target;
      return `Vertex ${vertex.id} ${why}${target > parallelism ? `, and keeps ${target} for now` : ""}.`;
    });
    return { targets, reason: reasons.join(" ") };
  }

  private isBehind(source: VertexLoad): boolean {
    return (
      source.lag !== null && source.lag > (arrivalsAt(source) * utilization.lagThreshold.read(this.settings)) / 1000
    );
  }

  private demandsOf(vertices: readonly VertexLoad[]): Map<number, Demand> {
    const catchUpSeconds = utilization.catchUp.read(this.settings) / 1000 || Infinity;
    const [received, sent] = [new Map<number, Demand>(), new Map<number, Demand>()];
    for (const vertex of vertices) {
      const { id, inputs, lag, recordsInPerSecond, recordsOutPerSecond } = vertex;
      const total = (part: keyof Demand): number => inputs.reduce((sum, input) => sum + required(sent, input)[part], 0);
      const steady = inputs.length === 0 ? arrivalsAt(vertex) : total("steady");
      const catchUp = inputs.length === 0 ? (lag ?? 0) / catchUpSeconds : total("catchUp");
      const ratio = recordsInPerSecond > 0 ? recordsOutPerSecond / recordsInPerSecond : 0;
      received.set(id, { steady, catchUp });
      sent.set(id, { steady: steady * ratio, catchUp: catchUp * ratio });
    }
    return received;
  }

  private advise(vertex: VertexLoad, { steady, catchUp }: Demand, band: { min: number; max: number }): Advice {
    const { settings } = this;
    const { parallelism, busy } = vertex;
    const rate = this.trueRateOf(vertex);
    const catchUpMs = utilization.catchUp.read(settings) || Infinity;
    const restart = (steady * utilization.restartTime.read(settings)) / catchUpMs;
    const capacityAt = (share: number): number => (share === 0 ? Infinity : catchUp + restart + steady / share);
    const figures = `is ${Math.round(busy * 100)}% busy with ${Math.round(vertex.recordsInPerSecond)} records/s`;
    const isShort = rate < capacityAt(band.max) - restart;
    if (!isShort && rate <= capacityAt(band.min)) return { parallelism, why: `${figures}, which suits it` };

    const needed = capacityAt(this.bounds.target);
    const [least, most] = [
      1 - utilization.scaleDownFactor.read(settings),
      1 + utilization.scaleUpFactor.read(settings),
    ];
    const sized = tasksFor(vertex, Math.min(Math.max(needed / rate, least), most));
    const limited = Math.min(sized, vertex.maxParallelism, autoscaler.maxParallelism.read(settings));
    const advised = isShort ? Math.max(limited, parallelism) : Math.min(limited, parallelism);
    return { parallelism: advised, why: `${figures}, should be able to take ${Math.round(needed)}, needs ${advised}` };
  }

  /** The records a second that the vertex would take if its busiest task never rested. */
  private trueRateOf(vertex: VertexLoad): number {
    const { recordsInPerSecond: rate, busy, backPressured } = vertex;
    if (rate === 0 || busy === 0) return Infinity;
    // A source that is behind and yet seems idle is waiting for its broker, or for the other tasks in its slot.
    const observed = this.isBehind(vertex) && backPressured < 1 ? rate / (1 - backPressured) : Infinity;
    return rate / busy > observed * OBSERVED_RATE_MARGIN ? observed : rate / busy;
  }

  /** More tasks are asked for at once. Fewer are after a while, and then the most that were needed in it. */
  private afterDelay({ id, wantedParallelism }: VertexLoad, advised: number, nowMs: number): number {
    const { sinceMs = nowMs, parallelism: before = 0 } = this.surpluses.get(id) ?? {};
    const parallelism = Math.max(before, advised);
    this.surpluses.delete(id);
    if (advised >= wantedParallelism) return advised;
    if (nowMs - sinceMs >= utilization.scaleDownInterval.read(this.settings)) return parallelism;
    this.surpluses.set(id, { sinceMs, parallelism });
    return wantedParallelism;
  }
}

function arrivalsAt({ recordsInPerSecond, lagGrowthPerSecond }: VertexLoad): number {
  return Math.max(0, recordsInPerSecond + (lagGrowthPerSecond ?? 0));
}

/**
 * The fewest tasks that have `factor` times the capacity. Partitions and key groups are dealt out whole, so it is the
 * task with the most of them that counts: over 8 partitions, 5 tasks do no more than 4.
 */
function tasksFor({ parallelism, splits, keyGroups }: VertexLoad, factor: number): number {
  const parts = splits ?? keyGroups;
  if (parts === null) return Math.max(1, Math.ceil(parallelism * factor));
  if (parts === 0) return 1;
  const partsPerTask = Math.max(1, Math.floor(Math.ceil(parts / parallelism) / factor));
  return Math.max(1, Math.ceil(parts / partsPerTask));
}
