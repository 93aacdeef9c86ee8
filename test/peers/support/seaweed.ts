import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { vi } from "vitest";

export const BUCKET = "weir-tests";

const CREDENTIALS = { accessKeyId: "tester", secretAccessKey: "not-a-real-secret" };

/** Starts SeaweedFS on loopback, with one empty bucket. `prefix` is where it is installed. */
export async function startSeaweed(prefix: string) {
  const directory = mkdtempSync(join(tmpdir(), "weir-s3-"));
  const credentials = [{ accessKey: CREDENTIALS.accessKeyId, secretKey: CREDENTIALS.secretAccessKey }];
  const identities = [{ name: "tester", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  writeFileSync(join(directory, "s3.json"), JSON.stringify({ identities }));
  const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(names.length);
  const flags = [
    ...["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0", `-dir=${directory}`],
    ...["-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"],
    ...["-master.volumeSizeLimitMB=128", "-volume.max=32", "-master.electionTimeout=500ms"],
    ...names.map((name, at) => `-${name}=${ports[at]}`),
  ];
  const server = spawn(join(prefix, "bin", "weed"), ["server", ...flags], { cwd: directory, stdio: "ignore" });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill("SIGKILL");
    await exited;
    rmSync(directory, { recursive: true, force: true });
  };
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const client = new S3Client({ endpoint, region: "us-east-1", forcePathStyle: true, credentials: CREDENTIALS });
  const patience = { timeout: 90_000, interval: 250 };
  try {
    await vi.waitFor(() => client.send(new CreateBucketCommand({ Bucket: BUCKET })), patience);
    await vi.waitFor(() => client.send(new PutObjectCommand({ Bucket: BUCKET, Key: "ready", Body: "x" })), patience);
  } catch (error) {
    await stop();
    throw error;
  }
  const settings = {
    "s3.endpoint": endpoint,
    "s3.path.style.access": "true",
    "s3.access-key": CREDENTIALS.accessKeyId,
    "s3.secret-key": CREDENTIALS.secretAccessKey,
  };
  return { settings, stop };
}

export async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
