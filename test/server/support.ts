import { request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { readRows } from "../../src/data/read.js";
import { STRING } from "../../src/data/types.js";
import { connect, type ConnectOptions } from "../../src/index.js";
import { PATIENTLY, type TestCluster } from "../support/cluster.js";
import { watched } from "../streams/support.js";

export const TICKS = `CREATE TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
  CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');`;

/** A job of this name that never ends and takes no checkpoints. */
export const endless = (name: string) =>
  `SET 'pipeline.name' = '${name}'; ${TICKS} INSERT INTO nowhere SELECT * FROM ticks`;

/** Defines `source`, the watched folder `name`/in, and `target`, the folder `name`/out, for a job with checkpoints. */
export const folders = (name: string) => `
  SET 'pipeline.name' = '${name}';
  SET 'execution.checkpointing.dir' = 'checkpoints';
  SET 'execution.checkpointing.interval' = '100 ms';
  CREATE TABLE source (n INT) ${watched(`${name}/in`)};
  CREATE TABLE target (n INT) WITH ('connector' = 'filesystem', 'path' = '${name}/out', 'format' = 'csv');`;

export const copying = (name: string) => `${folders(name)} INSERT INTO target SELECT * FROM source`;

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { ...PATIENTLY, timeout: 60_000, interval: 50 });

export async function connectTo({ url }: TestCluster, options: ConnectOptions = {}) {
  const db = await connect({ target: url, onNotice() {}, ...options });
  onTestFinished(() => db.close());
  return db;
}

/** Runs a script in the cluster's folder as `--detached` does, without a process. Gives the id of its last job. */
export async function detach(cluster: TestCluster, text: string): Promise<string> {
  const target = await cluster.openSession();
  let id = "";
  try {
    for (const statement of await target.prepare({ text, directory: cluster.directory })) {
      const result = await statement.execute({ detached: true });
      for await (const batch of result?.batches ?? []) [[id]] = readRows(batch, [STRING]);
    }
  } finally {
    await target.close();
  }
  return id;
}

export function reaches(cluster: TestCluster, id: string, state: string) {
  return eventually(async () => expect(await cluster.rest(`/jobs/${id}/status`)).toEqual({ status: state }));
}

/** Unlike `fetch`, it sends the headers as they are given. */
export function call(url: string, { method = "GET", headers = {}, body = undefined, ca = undefined } = {}) {
  return new Promise<{ status: number; body: string }>((resolve, reject) => {
    (url.startsWith("https") ? secureRequest : plainRequest)(url, { method, headers, ca, agent: false })
      .on("response", (response) => resolve(text(response).then((body) => ({ status: response.statusCode, body }))))
      .on("error", reject)
      .end(body);
  });
}

export const post = (url: string, body: unknown = {}, headers = {}) =>
  call(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
