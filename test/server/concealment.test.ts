import { expect, test } from "vitest";
import { JobError } from "../../src/common/errors.js";
import { resolveVariables } from "../../src/options/variables.js";
import { JobRegistry } from "../../src/server/jobs/job-registry.js";

test("a stream's error and warnings reach the job manager's log and routes without a variable's value", async () => {
  const { folder } = resolveVariables({ folder: "${env:FOLDER}" }, () => "/mnt/hunter2-secret");
  const graph = { name: "job", settings: {}, keyGroups: 1, vertices: [{ sink: { kind: "stream-table" } }] };
  let warn, fail;
  const result = new Promise((_, reject) => (fail = reject));
  const cluster = {
    async submitStream(_, { onWarning }) {
      warn = onWarning;
      return { result, report: () => ({ name: "job", state: "FAILED" }), waitingFor: () => null };
    },
  };
  const lines: string[] = [];
  const registry = new JobRegistry(cluster as never, {}, (line) => lines.push(line));
  await registry.run({ id: "1" }, (listed) => listed.submitStream(graph as never));
  const job = registry.find("1");

  warn(`${folder} is full.`);
  fail(new JobError(`${folder} is gone.`));
  await job.ended;

  expect(job.ending?.error?.message).toBe("${env:FOLDER} is gone.");
  expect(lines.slice(1)).toEqual(["Job 1 warns: ${env:FOLDER} is full.", "Job 1 is FAILED: ${env:FOLDER} is gone."]);
});
