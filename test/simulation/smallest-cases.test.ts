import { expect, onTestFinished, test, vi } from "vitest";
import { JobManager } from "../../src/runtime/cluster/job-manager.js";
import type { TaskManagerRequest } from "../../src/runtime/cluster/protocol.js";
import { graphOf, source, table } from "../stream-runtime/support/stream-graphs.js";

/** A stream without a shuffle, on a task manager that only takes notes and whose tasks say what the test tells them to. */
async function scriptedStream(parallelism: number) {
  const jobManager = new JobManager();
  const requests: TaskManagerRequest[] = [];
  const taskManager = {
    id: "scripted",
    details: () => ({}) as never,
    handle: (request) => void requests.push(request),
  };
  jobManager.register(taskManager, parallelism);
  const sink = { commit: vi.fn(async () => {}), discard: async () => {} };
  const graph = graphOf({ a: { ...source(parallelism, {}), ...table } }, []);
  const stream = await jobManager.submitStream(graph, { sinks: [sink as never] });
  onTestFinished(async () => {
    stream.cancel();
    jobManager.unregister(taskManager, "the test has ended");
    await jobManager.close();
  });
  const commands = (kind: string) =>
    requests.flatMap((request) =>
      request.kind === "stream-command" && request.command.kind === kind ? [request.command] : [],
    );
  await vi.waitFor(() => expect(commands("start")).toHaveLength(parallelism));
  const notify = (attempt: number, notice) =>
    jobManager.receive(taskManager, { job: 0, report: { kind: "stream-notice", attempt, notice } });
  return { stream, sink, commands, notify };
}

test("an acknowledgement that arrives twice is committed once", async () => {
  const { stream, sink, commands, notify } = await scriptedStream(2);
  stream.stop();
  const state = { source: null, operators: [], files: [] };
  for (const attempt of [0, 0, 1]) notify(attempt, { kind: "acknowledged", checkpoint: 1, prepared: attempt, state });
  await vi.waitFor(() => expect(commands("close")).toHaveLength(2));
  expect(sink.commit.mock.calls).toEqual([[[0, 1]]]);
});

test("regions that are deployed together record their writers together", async () => {
  const { commands } = await scriptedStream(3);
  expect(commands("start").map((command) => command["writer"].attempt)).toEqual([0, 0, 0]);
});
