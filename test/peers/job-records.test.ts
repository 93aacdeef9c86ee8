import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { storageFor } from "../../src/runtime/storage/storage.js";
import { copying, detach, eventually } from "../server/support.js";
import { dropFile, publishedLines } from "../streams/support.js";
import { startCluster } from "../support/cluster.js";
import { condaEnvironment } from "../support/conda.js";
import { BUCKET, startSeaweed } from "./support/seaweed.js";

const prefix = condaEnvironment(["seaweedfs"]);

test.skipIf(prefix === null)("a killed job manager resumes a job whose record and checkpoints are in S3", async () => {
  const server = await startSeaweed(prefix!);
  onTestFinished(() => server.stop());
  const [root, records] = [`s3://${BUCKET}/state`, `s3://${BUCKET}/state/default/jobs`];
  const storage = await storageFor(root, server.settings);
  const cluster = await startCluster({
    taskManagers: [1],
    settings: { ...server.settings, "high-availability.storageDir": root },
  });
  const [input, output] = ["in", "out"].map((name) => join(cluster.directory, "copy", name));
  dropFile(input, "1.json", [{ n: 1 }]);
  const id = await detach(cluster, copying("copy").replace("'checkpoints'", `'s3://${BUCKET}/checkpoints'`));
  await eventually(() => expect(publishedLines(output)).toEqual(["1"]));
  const record = String(await storage.read(`${records}/${id}.json`));
  expect(record).toContain("INSERT INTO target");
  expect(record).not.toContain("s3.secret-key");

  await cluster.jobManager.kill();
  dropFile(input, "2.json", [{ n: 2 }]);
  await cluster.startJobManager();
  await eventually(() => expect(publishedLines(output)).toEqual(["1", "2"]));
  await cluster.rest(`/jobs/${id}`, "PATCH");
  expect(await storage.list(records)).toEqual([]);
});
