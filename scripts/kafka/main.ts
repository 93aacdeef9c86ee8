// `npm run kafka`: a local Apache Kafka broker for trying things out.
import { parseArgs } from "node:util";
import { messageOf } from "../../src/common/errors.js";
import { Broker, freePort, HOST } from "./broker.js";
import { isInstalled, KAFKA_VERSION, missingTool } from "./install.js";

const USAGE = "Usage: npm run kafka -- [--port P] [--partitions N]";
const PARENT = process.ppid;

function readFlags(): { port: number; partitions: number } {
  try {
    const { values } = parseArgs({
      options: { port: { type: "string", default: "9092" }, partitions: { type: "string", default: "4" } },
    });
    for (const [name, value] of Object.entries(values)) {
      if (!/^[1-9]\d*$/.test(value) || Number(value) > 65535) throw new Error(`--${name} must be from 1 to 65535.`);
    }
    return { port: Number(values.port), partitions: Number(values.partitions) };
  } catch (error) {
    console.error(`${messageOf(error)}\n${USAGE}`);
    process.exit(2);
  }
}

async function serve({ port, partitions }: ReturnType<typeof readFlags>): Promise<void> {
  const missing = missingTool();
  if (missing !== undefined) throw new Error(`Running Kafka needs ${missing}.`);
  await freePort(port).catch(() => {
    throw new Error(`Port ${port} is not free. Choose another with --port.`);
  });
  if (!isInstalled()) console.error(`Fetching Apache Kafka ${KAFKA_VERSION} from Maven Central`);
  const broker = await Broker.start({ ports: { PLAINTEXT: port }, properties: { "num.partitions": partitions } });
  let stopped = false;
  const stop = (): void => {
    stopped = true;
    void broker.kill();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // npm passes a signal on only to the shell between it and us, which then ends without a word.
  if (process.env.npm_lifecycle_event === "kafka") setInterval(() => process.ppid !== PARENT && stop(), 250).unref();
  console.log(`Kafka ${KAFKA_VERSION} is ready at ${HOST}:${port}. Ctrl-C stops it and deletes its data.`);
  const log = await broker.exited;
  await broker.stop();
  if (!stopped) throw new Error(`Kafka stopped by itself:\n${log}`);
}

await serve(readFlags()).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
