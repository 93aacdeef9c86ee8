import { type AnyJobGraph, JOB_GRAPH_VERSION, type JobEdge } from "../../../src/planner/job-graph.js";
import { world } from "./world.js";

export const ROWS_OF_A_SOURCE_TASK = 12;
export const KEY_GROUPS = 4;
export const MAX_PARALLELISM = 4;

export type SourceSpec = { readonly splits: number; readonly records: number; readonly paceMs: number };

export function recordId(source: number, split: number, position: number): number {
  return source * 1000 + split * 101 + position;
}

/** Vertices are listed by id, and every edge leads to a higher one. */
class GraphBuilder {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  readonly vertices: any[] = [];
  readonly edges: JobEdge[] = [];

  vertex(parallelism: number, more = {}) {
    const id = this.vertices.length;
    const slotSharingGroup = world.chance(0.15) ? "other" : "default";
    this.vertices.push({ id, name: `v${id}`, parallelism, slotSharingGroup, operators: [], sink: null, ...more });
    return this.vertices[id];
  }

  edge(from, to, exchange: JobEdge["exchange"], kind: string, more = {}) {
    const distribution = { kind, keys: [0] } as never;
    this.edges.push({ id: this.edges.length, from: from.id, to: to.id, exchange, distribution, types: [], ...more });
  }

  get leaves() {
    return this.vertices.filter(({ id }) => !this.edges.some(({ from }) => from === id));
  }

  build(name: string, settings: Record<string, string>, more = {}): AnyJobGraph {
    const { vertices, edges } = this;
    const all = { "pipeline.name": name, ...recoverySettings(), ...settings };
    return {
      version: JOB_GRAPH_VERSION,
      name,
      context: { timeZone: "UTC", startMs: 0 },
      settings: all,
      vertices,
      edges,
      ...more,
    };
  }
}

export function randomBatch(name: string): AnyJobGraph {
  const graph = new GraphBuilder();
  const pipelinedShare = world.pick([0, 0, 0.3, 0.6]);
  const isAdaptive = pipelinedShare === 0 && world.chance(0.5);
  const usual = world.between(1, MAX_PARALLELISM);
  for (let count = world.between(1, 6); count > 0; count--) {
    const earlier = [...graph.vertices];
    const vertex = graph.vertex(world.chance(0.6) ? usual : world.between(1, MAX_PARALLELISM));
    for (let inputs = earlier.length === 0 ? 0 : world.pick([0, 1, 1, 1, 2, 2, 3]); inputs > 0; inputs--) {
      const from = world.pick(earlier);
      const isForward = from.parallelism === vertex.parallelism && world.chance(0.5);
      const kind = isForward ? "forward" : world.pick(["hash", "hash", "broadcast"]);
      graph.edge(from, vertex, world.chance(pipelinedShare) ? "pipelined" : "blocking", kind);
    }
    if (isAdaptive) makeAdaptive(graph, vertex);
  }
  for (const vertex of graph.leaves) vertex.sink = { kind: "table", index: vertex.id };
  return graph.build(name, { "execution.batch.adaptive.auto-parallelism.avg-data-volume-per-task": "1 mb" });
}

/** As the planner has it: a shuffled vertex leads, and one that a forward edge feeds follows. */
function makeAdaptive({ edges, vertices }: GraphBuilder, vertex) {
  const inputs = edges.filter(({ to, distribution }) => to === vertex.id && distribution.kind !== "broadcast");
  if (inputs.length === 0) return;
  if (inputs.every(({ distribution }) => distribution.kind === "hash"))
    vertex.adaptive = { leader: vertex.id, cores: 2 };
  else if (inputs.length === 1) vertex.adaptive = vertices[inputs[0].from].adaptive;
}

export function randomStream(name: string): AnyJobGraph {
  const graph = new GraphBuilder();
  const feeder = world.chance(0.25) ? addFeeder(graph) : null;
  const streamed: { id: number; parallelism: number }[] = [];
  const usual = world.between(1, 3);
  for (let count = world.pick([1, 2, 2, 3, 3, 4]); count > 0; count--) {
    const inputs = streamed.length === 0 ? 0 : world.pick([0, 1, 1, 1, 2]);
    const identity = { uid: `state-${graph.vertices.length}`, shape: {} };
    const isKeyed = inputs > 0 && world.chance(0.5);
    const spec: SourceSpec = {
      splits: world.between(1, 3),
      records: world.between(1, 5),
      paceMs: world.pick([40, 150]),
    };
    const vertex = graph.vertex(world.chance(0.75) ? usual : world.between(1, 3), {
      streaming: true,
      maxParallelism: MAX_PARALLELISM,
      input:
        inputs > 0
          ? { kind: "stream-edges" }
          : { kind: "stream-source", identity, spec, replayable: true, watermark: null },
      operators: isKeyed ? [{ kind: "group-aggregate", identity }] : [],
    });
    for (let input = 0; input < inputs; input++) {
      const from = world.pick(streamed);
      const unkeyed = from.parallelism === vertex.parallelism ? "forward" : "rebalance";
      if (isKeyed) graph.edge(from, vertex, "pipelined", "key-group");
      else graph.edge(from, vertex, "pipelined", unkeyed, { whenUnequal: { kind: "rebalance" } });
    }
    streamed.push(vertex);
  }
  for (let joins = feeder ? world.between(1, 2) : 0; joins > 0; joins--) {
    graph.edge(feeder, world.pick(streamed), "blocking", "broadcast");
  }
  graph.leaves.forEach((vertex, index) => {
    vertex.sink = {
      kind: "stream-table",
      index,
      identity: { uid: `sink-${index}`, shape: {} },
      connector: "simulated",
    };
  });
  return graph.build(name, streamSettings(), { keyGroups: KEY_GROUPS });
}

/** The batch that makes the table of a lookup join. */
function addFeeder(graph: GraphBuilder) {
  const scan = graph.vertex(world.between(1, 2));
  if (world.chance(0.6)) return scan;
  const aggregate = graph.vertex(world.between(1, 2));
  graph.edge(scan, aggregate, world.pick(["blocking", "pipelined"]), "hash");
  return aggregate;
}

function streamSettings(): Record<string, string> {
  const milliseconds = (...choices: number[]) => `${world.pick(choices)} ms`;
  const adaptive = "jobmanager.adaptive-scheduler";
  return {
    "execution.checkpointing.dir": "/checkpoints",
    "execution.checkpointing.savepoint-dir": "/savepoints",
    "execution.checkpointing.interval": milliseconds(0, 80, 200, 200, 400),
    "execution.checkpointing.min-pause": milliseconds(20, 100),
    "execution.checkpointing.timeout": milliseconds(200, 600_000),
    "execution.checkpointing.num-retained": world.pick(["1", "2"]),
    ...world.pick<Record<string, string>>([
      { "jobmanager.scheduler": "default" },
      { "jobmanager.scheduler": "adaptive" },
      { "jobmanager.scheduler": "adaptive" },
      { "scheduler-mode": "reactive" },
    ]),
    [`${adaptive}.submission.resource-stabilization-timeout`]: milliseconds(0, 50),
    [`${adaptive}.executing.resource-stabilization-timeout`]: milliseconds(0, 50),
    [`${adaptive}.executing.cooldown-after-rescaling`]: milliseconds(0, 50, 200),
  };
}

function recoverySettings(): Record<string, string> {
  const strategy = world.pick<Record<string, string>>([
    {},
    {
      "restart-strategy.type": "fixed-delay",
      "restart-strategy.fixed-delay.attempts": "1000",
      "restart-strategy.fixed-delay.delay": world.pick(["0 ms", "40 ms"]),
    },
    {
      "restart-strategy.type": "exponential-delay",
      "restart-strategy.exponential-delay.initial-backoff": "10 ms",
      "restart-strategy.exponential-delay.max-backoff": "200 ms",
    },
  ]);
  return { ...strategy, "jobmanager.execution.failover-strategy": world.chance(0.15) ? "full" : "region" };
}
