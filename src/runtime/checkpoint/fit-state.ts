import { SqlError } from "../../common/errors.js";
import { maxParallelism, stateRecovery } from "../../options/runtime-options.js";
import { type StreamJobGraph, streamVerticesOf } from "../../planner/job-graph.js";
import type { StateIdentity } from "../../planner/stream-operators.js";
import type { CheckpointStore } from "./checkpoint-store.js";
import { operatorsOf, sourceOf } from "./graph-state.js";
import { emptyLedger } from "./sink-ledger.js";
import type { Ledger, SinkRecord, SinkState, StoredCheckpoint } from "./stored-state.js";

/** What a job starts with: the stored state that fits its graph. */
export interface FittedState {
  readonly checkpoint: StoredCheckpoint | null;
  /** Has one record for each of the graph's sinks. */
  readonly ledger: Ledger;
  readonly warnings: readonly string[];
}

interface Findings {
  /** Each is a clause about state that would be lost. */
  readonly misfits: string[];
  readonly warnings: string[];
}

/** Compares what is stored with a graph whose script may have been edited, and refuses to lose state unasked. */
export function fitState(graph: StreamJobGraph, store: CheckpointStore | null): FittedState {
  const findings: Findings = { misfits: [], warnings: [...(store?.warnings ?? [])] };
  const restored = store?.restored ?? null;
  const checkpoint = restored && fitCheckpoint(graph, restored, findings);
  const ledger = fitLedger(graph, store, findings);
  const { misfits, warnings } = findings;
  const ignore = stateRecovery.ignoreUnclaimedState;
  if (misfits.length > 0 && restored !== null && !ignore.read(graph.settings)) {
    throw new SqlError(
      `The job cannot resume from ${restored.path}: ${misfits.join("; ")}. Undo the change, start over with --fresh, ` +
        `or set '${ignore.key}' to 'true' to drop that state.`,
    );
  }
  return {
    checkpoint,
    ledger,
    warnings: [...warnings, ...misfits.map((misfit) => `Stored state is dropped: ${misfit}.`)],
  };
}

function fitCheckpoint(
  graph: StreamJobGraph,
  { path, metadata }: StoredCheckpoint,
  findings: Findings,
): StoredCheckpoint {
  const vertices = streamVerticesOf(graph);
  const fit = <Stored extends StateIdentity>(stored: readonly Stored[], wanted: readonly StateIdentity[]): Stored[] => {
    for (const { uid } of wanted) {
      if (stored.some((other) => other.uid === uid)) continue;
      findings.warnings.push(`'${uid}' is not in ${path}, so it starts with no state.`);
    }
    return stored.filter((each) => fits(each, wanted, findings));
  };
  const sources = fit(metadata.sources, vertices.flatMap(sourceOf));
  let operators = fit(metadata.operators, vertices.flatMap(operatorsOf));
  if (operators.length > 0 && metadata.keyGroups !== graph.keyGroups) {
    findings.misfits.push(`'${maxParallelism.key}' was ${metadata.keyGroups} and is now ${graph.keyGroups}`);
    operators = [];
  }
  return { path, metadata: { ...metadata, sources, operators } };
}

/** A sink's only state is output that has yet to be committed. Without any, it may change freely. */
function fitLedger(graph: StreamJobGraph, store: CheckpointStore | null, findings: Findings): Ledger {
  const { writerJob, nextAttempt, sinks: recorded } = store?.ledger ?? emptyLedger();
  const wanted = streamVerticesOf(graph).flatMap(({ sink }) => (sink?.kind === "stream-table" ? [sink] : []));
  const identities = wanted.map(({ identity }) => identity);
  const stored = store?.restored?.metadata.sinks;
  // A checkpoint of another job may not have been committed. This job's own are covered by its ledger.
  const isForeign = store?.resumesFrom?.kind === "savepoint" && recorded.length === 0;
  const owed = (isForeign ? stored! : recorded).filter(
    (sink: SinkState) => sink.prepared.length > 0 && fits(sink, identities, findings),
  );
  const sinks = new Map<string, SinkRecord>();
  for (const { identity, connector } of wanted) {
    const { uid, shape } = identity;
    const before = stored?.find((sink) => sink.uid === uid);
    if (stored !== undefined && (before === undefined || changesOf(before, identity).length > 0)) {
      findings.warnings.push(`'${uid}' is new or has changed, so it gets only the rows from here on.`);
    }
    const writers = recorded.find((sink) => sink.uid === uid && sink.connector === connector)?.writers ?? [];
    sinks.set(uid, { uid, shape, connector, prepared: owed.find((sink) => sink.uid === uid)?.prepared ?? [], writers });
  }
  for (const { uid, connector, writers } of recorded) {
    if (writers.length === 0 || sinks.get(uid)?.connector === connector) continue;
    findings.warnings.push(`'${uid}' is no longer in the job, so output that it left uncommitted is not cleaned up.`);
  }
  return { writerJob, nextAttempt, sinks: [...sinks.values()] };
}

function fits(stored: StateIdentity, wanted: readonly StateIdentity[], { misfits }: Findings): boolean {
  const current = wanted.find(({ uid }) => uid === stored.uid);
  const changes = current && changesOf(stored, current);
  if (changes === undefined) misfits.push(`'${stored.uid}' has state, but is no longer in the job`);
  else if (changes.length > 0) misfits.push(`'${stored.uid}' has changed ${changes.join(", and ")}`);
  return changes?.length === 0;
}

function changesOf(stored: StateIdentity, current: StateIdentity): string[] {
  const [before, after] = [stored, current].map(({ shape }) => new Map(Object.entries(shape)));
  const quote = (text: string | undefined): string => (text === undefined || text === "" ? "none" : `[${text}]`);
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((aspect) => before.get(aspect) !== after.get(aspect))
    .map((aspect) => `its ${aspect} from ${quote(before.get(aspect))} to ${quote(after.get(aspect))}`);
}
