import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../support/cluster.js";
import { weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { endless } from "./support.js";

const TRY_AGAIN = 75;

/** Runs a job manager whose S3 server is `answer`. */
async function withS3(answer: RequestListener, args: string[]) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "job.sql"), `SET 'execution.checkpointing.dir' = 's3://bucket/a'; ${endless("one")}`);
  const s3 = [`endpoint=http://127.0.0.1:${server.address().port}`, "path.style.access=true", "attempts.maximum=0"];
  const defines = [...s3, "access-key=a", "secret-key=b"].map((option) => `--define=s3.${option}`);
  return weir(["jobmanager", "--port=0", ...args, ...defines], { cwd });
}

test.each<[string, RequestListener, number]>([
  ["is overloaded", (_, response) => response.writeHead(503).end(), TRY_AGAIN],
  ["hangs up", ({ socket }) => socket.destroy(), TRY_AGAIN],
  ["refuses its keys", (_, response) => response.writeHead(403).end(), 1],
])("a script whose storage %s exits with a code that says whether to try again", async (_, answer, code) => {
  const stderr = expect.stringContaining("Cannot read s3://bucket/a");
  expect(await withS3(answer, ["--job", "job.sql"])).toMatchObject({ code, stderr });
});

test("a job manager does not go on without a job whose record is out of reach", async () => {
  const name = `default/jobs/${"a".repeat(32)}.json`;
  const listing = `<ListBucketResult><Contents><Key>${name}</Key></Contents></ListBucketResult>`;
  const answer: RequestListener = ({ url }, response) =>
    url.includes("list-type") ? response.end(listing) : response.writeHead(503).end();
  const outcome = await withS3(answer, ["-D", "high-availability.storageDir=s3://bucket"]);
  expect(outcome).toMatchObject({ code: TRY_AGAIN, stderr: expect.stringContaining(name) });
});

test("a stray rejection is logged, and a crash is not taken for a script's failure", async () => {
  const directory = temporaryDirectory();
  writeFileSync(
    join(directory, "provider.mjs"),
    `export default () => ({
       list: () => (Promise.reject(new Error("Nobody waits for this.")), []),
       start: () => void setImmediate(() => { throw new Error("Nobody catches this."); }),
       stop() {},
     });`,
  );
  const settings = { "resourcemanager.provider": "module", "resourcemanager.provider.module": "provider.mjs" };
  const cluster = await startCluster({ directory, settings });
  await cluster.jobManager.logs(/Nobody waits for this/);
  expect(await cluster.rest("/health")).toEqual({});
  const session = await cluster.openSession();
  const [statement] = await session.prepare({ text: "SELECT 1" });
  await expect(statement.execute({})).rejects.toThrow(/job manager/);
  expect([await cluster.jobManager.exited, cluster.jobManager.log]).toEqual([
    TRY_AGAIN,
    expect.stringContaining("Nobody catches this"),
  ]);
});
