import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { endWithThisProcess } from "../services.js";
import { cachedFolder, JVM_FLAGS, kafkaClassPath, run } from "./install.js";

export const HOST = "127.0.0.1";

/** The one account of listeners that use SASL. */
export const ACCOUNT = { username: "weir", password: "local-broker-password" };

export interface BrokerOptions {
  /** The port of each security protocol. */
  readonly ports: { readonly PLAINTEXT: number } & Readonly<Record<string, number>>;
  readonly properties?: Readonly<Record<string, string | number | boolean>>;
}

/** One Apache Kafka node on loopback, with its data in a temporary folder. It never outlives this process. */
export class Broker {
  private java?: ChildProcess;
  /** Resolves, with the end of its log, when the latest start's process has gone. */
  exited: Promise<string> = Promise.resolve("");

  private constructor(
    private readonly folder: string,
    private readonly classPath: string,
  ) {}

  static async start(options: BrokerOptions): Promise<Broker> {
    const classPath = await kafkaClassPath();
    const empty = await emptyData(classPath);
    const broker = new Broker(await mkdtemp(join(tmpdir(), "weir-kafka-")), classPath);
    try {
      await cp(join(empty, "data"), join(broker.folder, "data"), { recursive: true });
      await configure(broker.folder, options);
      await broker.restart();
      return broker;
    } catch (error) {
      await broker.stop();
      throw error;
    }
  }

  /** Starts it again on the same ports and data, after killing it if it runs. Resolves once it serves requests. */
  async restart(): Promise<void> {
    await this.kill();
    const logging = ["defaultLogLevel=warn", "log.kafka.server.KafkaRaftServer=info"];
    const flags = [...JVM_FLAGS, ...logging.map((setting) => `-Dorg.slf4j.simpleLogger.${setting}`)];
    const java = spawn("java", [...flags, "-cp", this.classPath, "kafka.Kafka", "server.properties"], {
      cwd: this.folder,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.java = java;
    endWithThisProcess(java);
    let log = "";
    this.exited = once(java, "close").then(() => log);
    await new Promise<void>((resolve, reject) => {
      java.stderr.setEncoding("utf8").on("data", (text: string) => {
        if ((log + text).includes("Kafka Server started")) resolve();
        log = (log + text).slice(-8000);
      });
      this.exited.then((end) => reject(new Error(`Kafka did not start:\n${end}`)), reject);
    });
  }

  /** As a crash would. The data stays. */
  async kill(): Promise<void> {
    this.java?.kill("SIGKILL");
    await this.exited.catch(() => undefined);
  }

  async stop(): Promise<void> {
    await this.kill();
    await rm(this.folder, { recursive: true, force: true });
  }
}

/** A port that was free a moment ago. It rejects if the wanted one is taken. */
export async function freePort(wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, HOST);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Formatting takes a JVM of its own, so it is done once and copied. */
function emptyData(classPath: string): Promise<string> {
  return cachedFolder("empty", async (folder) => {
    await configure(folder, { ports: { PLAINTEXT: await freePort() } });
    const scram = (bits: number): string =>
      `--add-scram=SCRAM-SHA-${bits}=[name=${ACCOUNT.username},password=${ACCOUNT.password}]`;
    const format = [
      "format",
      "--cluster-id=d2Vpci1sb2NhbC1rYWZrYQ",
      "--config=server.properties",
      scram(256),
      scram(512),
    ];
    await run("java", [...JVM_FLAGS, "-cp", classPath, "kafka.tools.StorageTool", ...format], { cwd: folder });
  });
}

async function configure(folder: string, { ports, properties }: BrokerOptions): Promise<void> {
  const controller = `${HOST}:${await freePort()}`;
  const listeners = Object.entries(ports).map(([protocol, port]) => `${protocol}://${HOST}:${port}`);
  const protocols = Object.keys(ports).map((protocol) => `${protocol}:${protocol}`);
  const all = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@${controller}`,
    "controller.listener.names": "CONTROLLER",
    listeners: [...listeners, `CONTROLLER://${controller}`].join(),
    "advertised.listeners": listeners.join(),
    "listener.security.protocol.map": [...protocols, "CONTROLLER:PLAINTEXT"].join(),
    "log.dirs": "data",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.index.size.max.bytes": 1 << 20,
    // A restarted node waits for the session of its former self to run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 6000,
    ...properties,
  };
  const lines = Object.entries(all).map(([key, value]) => `${key}=${String(value).replaceAll("\\", "\\\\")}\n`);
  await writeFile(join(folder, "server.properties"), lines.join(""));
}
