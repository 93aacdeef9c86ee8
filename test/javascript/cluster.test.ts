import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectTo, detach, eventually } from "../server/support.js";
import { dropFile, publishedLines, watched } from "../streams/support.js";
import { startCluster } from "../support/cluster.js";
import { create, FUNCTIONS } from "./support.js";

const KEYS = [0, 1, 2, 3, 4, 5];

test("functions and uploaded tables reach task managers that lack the file", async () => {
  const cluster = await startCluster({ taskManagers: [1, 1] });
  const db = await connectTo(cluster, { options: { "parallelism.default": 2 } });
  const path = join(cluster.directory, "functions.mjs");
  copyFileSync(FUNCTIONS, path);
  await db.execute(["slug", "words", "squares", "picky"].map((name) => create(name, path)).join(""));
  rmSync(path);

  // Several pieces.
  const lines = Array.from({ length: 30_000 }, (_, n) => ({ n, line: "To Be", padding: String(n).padEnd(80) }));
  await db.registerTable("lines", lines);
  expect(await db.rows("SELECT * FROM lines ORDER BY n")).toEqual(lines);
  expect(
    await db.rows(
      "SELECT slug(word) AS w, squares(place) AS s FROM lines, LATERAL TABLE(words(line)) GROUP BY 1 ORDER BY w",
    ),
  ).toEqual([
    { w: "be", s: 120_000n },
    { w: "to", s: 30_000n },
  ]);
  await expect(db.rows("SELECT picky(n) FROM lines")).rejects.toMatchObject({
    name: "DataError",
    message: expect.stringMatching(/Function 'picky' failed: RangeError: two is too many \(.*functions.mjs:\d+\)/),
  });
  await db.registerTable("lines", [], "n INT");
  expect(await db.rows("SELECT * FROM lines")).toEqual([]);
});

test("an aggregate's state survives a rescale and the kill of either process", { timeout: 400_000 }, async () => {
  const cluster = await startCluster({ taskManagers: [1], settings: { "high-availability.storageDir": "state" } });
  mkdirSync(join(cluster.directory, "in"));
  const id = await detach(
    cluster,
    `SET 'execution.checkpointing.dir' = 'checkpoints';
     SET 'execution.checkpointing.interval' = '100 ms';
     SET 'parallelism.default' = '2';
     SET 'jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling' = '100 ms';
     SET 'jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout' = '100 ms';
     SET 'jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout' = '100 ms';
     ${create("squares")}
     CREATE TABLE source (k INT, n INT, arrival AS PROCTIME()) ${watched("in")};
     CREATE TABLE target (k INT, total BIGINT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
     INSERT INTO target SELECT k, squares(n) OVER (PARTITION BY k ORDER BY arrival) FROM source`,
  );
  const expected: string[] = [];
  let [n, total] = [0, 0];
  async function addsUpAt(parallelism: number) {
    await eventually(async () => {
      const { vertices } = await cluster.rest(`/weir/v1/jobs/${id}/report`);
      expect(Math.max(...vertices.map((vertex) => vertex.parallelism))).toBe(parallelism);
    });
    total += (++n) ** 2;
    dropFile(
      join(cluster.directory, "in"),
      `${n}.json`,
      KEYS.map((k) => ({ k, n })),
    );
    expected.push(...KEYS.map((k) => `${k},${total}`));
    await eventually(() => expect(publishedLines(join(cluster.directory, "out"))).toEqual(expected.sort()));
  }

  await addsUpAt(1);
  const second = await cluster.addTaskManager(1);
  await addsUpAt(2);
  await second.kill();
  await addsUpAt(1);
  await cluster.jobManager.kill();
  await cluster.startJobManager();
  await addsUpAt(1);
});
