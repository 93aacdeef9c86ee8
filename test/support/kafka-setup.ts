// Vitest's global setup. It starts the shared broker when a test first asks for it, and stops it at the end.
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ACCOUNT, Broker, freePort, HOST } from "../../scripts/kafka/broker.js";
import { run } from "../../scripts/kafka/install.js";

export const TEST_BROKER_PROPERTIES = {
  "auto.create.topics.enable": false,
  "transaction.abort.timed.out.transaction.cleanup.interval.ms": 200,
  "log.cleaner.backoff.ms": 200,
};

export default async function setUp() {
  let started;
  const server = createServer((_, response) => {
    (started ??= startSecuredBroker()).then(
      ({ description }) => response.end(JSON.stringify(description)),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  await once(server.listen(0, HOST), "listening");
  process.env.WEIR_TEST_KAFKA = `http://${HOST}:${server.address().port}`;
  return async () => {
    server.close().closeAllConnections();
    await (await started?.catch(() => undefined))?.stop();
  };
}

async function startSecuredBroker() {
  const folder = await mkdtemp(join(tmpdir(), "weir-tls-"));
  const [certificate, key, both] = ["certificate", "key", "both"].map((name) => join(folder, `${name}.pem`));
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=weir -addext subjectAltName=IP:${HOST}`;
  await run("openssl", [...request.split(" "), "-out", certificate, "-keyout", key]);
  await writeFile(both, [await readFile(key), await readFile(certificate)]);

  const ports = {};
  for (const protocol of ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]) ports[protocol] = await freePort();
  const properties = {
    ...TEST_BROKER_PROPERTIES,
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": both,
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": certificate,
    "listener.name.ssl.ssl.client.auth": "required",
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
  };
  for (const listener of ["listener.name.sasl_plaintext", "listener.name.sasl_ssl"]) {
    const login = "org.apache.kafka.common.security";
    const user = `user_${ACCOUNT.username}="${ACCOUNT.password}"`;
    properties[`${listener}.plain.sasl.jaas.config`] = `${login}.plain.PlainLoginModule required ${user};`;
    for (const bits of [256, 512]) {
      properties[`${listener}.scram-sha-${bits}.sasl.jaas.config`] = `${login}.scram.ScramLoginModule required;`;
    }
  }
  const broker = await Broker.start({ ports, properties });
  const addresses = Object.fromEntries(Object.entries(ports).map(([protocol, port]) => [protocol, `${HOST}:${port}`]));
  return {
    description: { addresses, certificate, key, both, ...ACCOUNT },
    stop: () => broker.stop().then(() => rm(folder, { recursive: true })),
  };
}
