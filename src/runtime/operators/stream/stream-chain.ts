import type { Batch } from "../../../data/batch.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { StatelessOperator, StreamVertex } from "../../../planner/stream-vertex.js";
import { createChain } from "../chain.js";
import type { ChainContext } from "../operator.js";
import type { Profiler } from "../profile.js";
import { pickerFor } from "./pick-columns.js";
import { createStatefulOperator } from "./stateful-operators.js";
import { batchColumnsOf } from "./stream-input.js";
import {
  NO_WATERMARK,
  type OperatorSnapshot,
  type StreamChain,
  type StreamChainContext,
  type StreamOperator,
  type StreamOperatorContext,
} from "./stream-operator.js";

/** One stateful operator, or a run of stateless ones. */
interface Stage {
  readonly operator: Omit<StreamOperator, "snapshot" | "restore">;
  readonly state: { readonly uid: string; readonly operator: StreamOperator } | null;
  /** The operator's own context, through which it sees the watermark. */
  readonly context: { watermark: number };
  /** The watermark whose rows have all been given. After a restore it is behind the context's. */
  fired: number;
}

export async function createStreamChain(
  vertex: StreamVertex,
  context: StreamChainContext,
  profiler?: Profiler,
): Promise<StreamChain> {
  const stages: Stage[] = [];
  let inputColumns = vertex.inputColumns;
  let operators: StatelessOperator[] = [];
  const endRun = async (outputColumns: readonly ColumnRef[]): Promise<void> => {
    if (operators.length === 0 && sameColumns(inputColumns, outputColumns)) return;
    const own = contextOfStage(context);
    const run = { inputColumns, operators, outputColumns };
    const operator = profiler
      ? await profiler.createChain(run, own)
      : (pickerFor(run) ?? (await createChain(run, own)));
    stages.push({ operator, state: null, context: own, fired: NO_WATERMARK });
  };
  for (const spec of vertex.operators) {
    if (!("identity" in spec)) {
      operators.push(spec);
      continue;
    }
    if (spec.inputs.length === 1) await endRun(batchColumnsOf(spec.inputs[0]));
    const own = contextOfStage({ ...context, memory: context.stateMemory?.(spec.identity.uid) ?? context.memory });
    const create = ({ memory }: ChainContext): StreamOperator =>
      createStatefulOperator(spec, Object.assign(own, { memory }));
    const operator = profiler === undefined ? create(own) : await profiler.measure(own, create);
    stages.push({ operator, state: { uid: spec.identity.uid, operator }, context: own, fired: NO_WATERMARK });
    [inputColumns, operators] = [batchColumnsOf(spec.output), []];
  }
  await endRun(vertex.outputColumns);
  return new Stages(stages);
}

function sameColumns(a: readonly ColumnRef[], b: readonly ColumnRef[]): boolean {
  return a.length === b.length && a.every(({ id }, index) => id === b[index].id);
}

function contextOfStage(context: StreamChainContext): StreamChainContext & StreamOperatorContext & Stage["context"] {
  return {
    ...context,
    warn: context.warn.bind(context),
    nowMs: context.nowMs.bind(context),
    countLate: context.countLate.bind(context),
    buildFrom: context.buildFrom.bind(context),
    watermark: NO_WATERMARK,
  };
}

class Stages implements StreamChain {
  outputWatermark = NO_WATERMARK;
  private inputWatermark = NO_WATERMARK;

  constructor(private readonly stages: readonly Stage[]) {}

  get satisfied(): boolean {
    return this.stages.some(({ operator }) => operator.satisfied === true);
  }

  process(batch: Batch, input: number): Iterable<Batch> {
    return this.feed([batch], 0, input);
  }

  /** The rows that a watermark fires pass through all later stages before it does. */
  *advance(watermark: number): Iterable<Batch> {
    watermark = this.inputWatermark = Math.max(this.inputWatermark, watermark);
    for (const [index, stage] of this.stages.entries()) {
      const { operator, context } = stage;
      context.watermark = Math.max(context.watermark, watermark);
      if (context.watermark > stage.fired) yield* this.feed(operator.onWatermark?.() ?? [], index + 1);
      stage.fired = context.watermark;
      watermark = stage.fired - (operator.watermarkDelayMs ?? 0);
    }
    this.outputWatermark = watermark;
  }

  *tick(): Iterable<Batch> {
    for (const [index, { operator }] of this.stages.entries()) yield* this.feed(operator.onClock?.() ?? [], index + 1);
  }

  snapshot(onlyChanges = false): Map<string, OperatorSnapshot> {
    const snapshots = new Map<string, OperatorSnapshot>();
    for (const { state, context } of this.stages) {
      if (state === null) continue;
      const keyGroups = state.operator.snapshot(onlyChanges);
      snapshots.set(state.uid, { watermark: context.watermark, keyGroups, onlyChanges });
    }
    return snapshots;
  }

  restore(snapshots: ReadonlyMap<string, OperatorSnapshot>): void {
    for (const { state, context } of this.stages) {
      const snapshot = state && snapshots.get(state.uid);
      if (!snapshot) continue;
      context.watermark = snapshot.watermark;
      state.operator.restore(snapshot.keyGroups);
    }
  }

  private *feed(batches: Iterable<Batch>, index: number, input = 0): Iterable<Batch> {
    for (const batch of batches) {
      if (batch.length === 0 || index === this.stages.length) yield batch;
      else yield* this.feed(this.stages[index].operator.process(batch, input), index + 1);
    }
  }
}
