import { expect, test, vi } from "vitest";
import { JobHistory, KEPT_ATTEMPTS, KEPT_FAILURES } from "../../src/runtime/cluster/job-history.js";
import { StreamLayout } from "../../src/runtime/cluster/stream/stream-layout.js";
import { client, numbersOf, scriptedCluster, sorted, source, upTo } from "../runtime/support/scripted-jobs.js";
import { countingJob } from "../stream-runtime/support/stream-graphs.js";

test.each([
  ["accept", "a task's report"],
  ["inputFor", "a deployment"],
  ["toResult", "the job's end"],
])("a defect in %s, which %s calls, fails that job alone and frees its slots", async (method) => {
  const { cluster, submit } = scriptedCluster(2);
  const shuffle = () =>
    submit({ a: source(2, { batches: 10, rows: 10 }), b: { parallelism: 2, ...client } }, ["a blocking hash b"]);
  const [broken, neighbour] = [shuffle(), shuffle()];
  vi.spyOn(broken.outputs, method).mockImplementation(() => {
    throw new TypeError("A bug.");
  });
  await expect(broken.result).rejects.toThrow("The job met an internal error: A bug.");
  expect(broken.report().state).toBe("FAILED");
  expect(broken.report().attemptDetails.filter(({ outcome }) => outcome === "RUNNING")).toEqual([]);
  expect(sorted(await numbersOf(neighbour))).toEqual(upTo(200));
  expect(cluster.resources.demand()).toMatchObject({ wantedSlots: 0, freeSlots: 2 });
});

test("the report of a stream that keeps restarting stops growing, and its counts go on", () => {
  const graph = countingJob(1, 1);
  const { topology } = new StreamLayout(graph);
  const history = new JobHistory(graph, topology, () => 0);
  const [shaky, steady] = topology.tasks;
  history.attemptStarted({ id: -1, task: steady, number: 0, slot: 0 }, undefined);
  const restarts = KEPT_ATTEMPTS + 500;
  for (let id = 0; id < restarts; id++) {
    const attempt = { id, task: shaky, number: id, slot: 0 };
    history.attemptStarted(attempt, undefined);
    history.attemptEnded(id, "FAILED", undefined);
    const failover = { attempt, decision: { kind: "restart", delayMs: 0 }, restarts: new Map([[0, "failed"]]) };
    history.failed(failover, { kind: "slot", message: "Lost." }, false);
  }
  const { attemptDetails, failureDetails, ...counts } = history.report();
  expect(counts).toMatchObject({ taskAttempts: restarts + 1, failures: restarts });
  expect([attemptDetails.length, failureDetails.length]).toEqual([KEPT_ATTEMPTS + 2, KEPT_FAILURES]);
  expect(attemptDetails[0]).toMatchObject({ vertex: steady.vertex, outcome: "RUNNING" });
  expect(attemptDetails.at(-1)).toMatchObject({ attempt: restarts - 1, failure: restarts - 2 });
});
