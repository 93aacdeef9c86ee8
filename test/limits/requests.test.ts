import { afterAll, expect, test } from "vitest";
import { encodeMessage as encodeUpload } from "../../src/client/remote/frames.js";
import { batchOf } from "../../src/data/builders.js";
import { STRING } from "../../src/data/types.js";
import { MessageReader } from "../../src/runtime/cluster/transport/wire.js";
import { MAX_FRAME_BYTES } from "../../src/runtime/cluster/transport/wire.js";
import { Uploads } from "../../src/server/sessions/uploads.js";
import { call } from "../server/support.js";
import { TestCluster } from "../support/cluster.js";

const cluster = new TestCluster({ settings: { "rest.server.max-content-length": "4 kb" } });
afterAll(() => cluster.close());

const [JOB, SESSION] = [`/jobs/${"0".repeat(32)}`, "/weir/v1/sessions/none"];
const WITH_BODIES = [
  ...["/weir/v1/sessions", `${JOB}/stop`, `${JOB}/savepoints`, `${JOB}/checkpoints`].map((path) => ["POST", path]),
  ...["heartbeat", "scripts", "uploads"].map((path) => ["POST", `${SESSION}/${path}`]),
  ...["", "/stop", "/cancel"].map((path) => ["POST", `${SESSION}/scripts/0/statements/0${path}`]),
  ...["question", "answer"].map((path) => ["POST", `/weir/v1${JOB}/policy/${path}`]),
  ["PATCH", JOB],
  ["PUT", `${JOB}/resource-requirements`],
  ["DELETE", SESSION],
];

test("every route refuses a body that is too large or too deep, and the server goes on", async () => {
  await cluster.start();
  for (const [method, path] of WITH_BODIES) {
    const send = async (body: string) => {
      const answer = await fetch(cluster.url + path, { method, body, headers: { "content-type": "application/json" } });
      return `${method} ${path}: ${answer.status} ${await answer.text()}`;
    };
    expect(await send(JSON.stringify("x".repeat(5000)))).toMatch(/: 413 .*max-content-length' \(4096 bytes\)/);
    expect(await send("[".repeat(101) + "]".repeat(101))).toMatch(/: 400 .*the limit of 100 levels/);
    expect(await send(JSON.stringify({ text: `"${"[".repeat(200)}` }))).not.toContain("100 levels");
  }
  expect(await call(`${cluster.url}/overview`)).toMatchObject({ status: 200 });
});

test("a session's unfinished uploads may take 256 MB, however small their pieces", async () => {
  const uploads = new Uploads();
  for (let piece = 0; piece < 2 ** 18; piece++) await uploads.receive({ upload: "a", base64: "" });
  await expect(uploads.receive({ upload: "a", base64: "" })).rejects.toThrow("At most 256 MB");
  expect(await uploads.receive({ upload: "b", base64: "" })).toBeUndefined();
});

test("an upload is refused if it is cut short or is not of its table's types", async () => {
  const bytes = Buffer.concat(encodeUpload({ kind: "batch", batch: batchOf([STRING], [["x"]]) }));
  const upload = (columns: string, sent: Buffer) =>
    new Uploads().receive({ upload: "a", base64: sent.toString("base64"), table: { name: "t", columns } });
  expect((await upload("a STRING", bytes))!.batches).toHaveLength(1);
  await expect(upload("a INT", bytes)).rejects.toThrow("Column `a` does not fit its type");
  await expect(upload("a STRING", bytes.subarray(0, -1))).rejects.toThrow("A batch has a wrong header");
  await expect(upload("a STRING", Buffer.concat([bytes, bytes.subarray(0, 3)]))).rejects.toThrow("cut short");
});

test("a message between processes may take 1 GB, which its header tells", () => {
  const header = new Uint8Array(Uint32Array.of(8, 2 ** 30).buffer);
  expect(() => [...new MessageReader(MAX_FRAME_BYTES).read(header)]).toThrow("exceeds the limit of 1073741824");
});
