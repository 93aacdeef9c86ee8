import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { run } from "../../scripts/kafka/install.js";
import { connector } from "../../src/connectors/kafka/kafka-connector.js";
import { closedAddress, describeKafka, privateKafka, securedKafka, sharedKafka, TestKafka } from "../support/kafka.js";
import { temporaryDirectory } from "../support/sessions.js";
import {
  BOUNDED,
  EXACTLY_ONCE,
  openReader,
  openSink,
  PLANNING,
  readAll,
  rowsOf,
  tableOf,
  withClause,
} from "./harness.js";

const prefixed = (properties) =>
  Object.fromEntries(Object.entries(properties).map(([key, value]) => [`properties.${key}`, value]));

/** The one message that planning gives, both for reading and for writing. Nothing retries a `SqlError`. */
async function refusal(table) {
  const [reading, writing] = await Promise.all(
    [connector.streamSource, connector.streamSink].map((plan) => plan(table, PLANNING).catch((error) => error)),
  );
  expect([reading.name, writing.name]).toEqual(["SqlError", "SqlError"]);
  return reading.message;
}

describe("without a broker", () => {
  async function serve(handle) {
    const server = createServer((socket) => handle(socket.on("error", () => undefined)));
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { brokers: `127.0.0.1:${server.address().port}` };
  }

  test("a closed port is named", async () => {
    const brokers = await closedAddress();
    expect(await refusal(tableOf({ brokers }, "t"))).toBe(
      `Kafka at ${brokers} cannot be reached: nothing listens there.`,
    );
  });

  test("a server that stays silent, or speaks something else, is given up on", async () => {
    const brief = prefixed({ "socket.connection.setup.timeout.ms": "200" });
    expect(await refusal(tableOf(await serve((socket) => socket.resume()), "t", brief))).toContain(
      "did not answer within 200 ms",
    );
    for (const reply of [
      "HTTP/1.1 400 Bad Request\r\n\r\n",
      Buffer.alloc(9, 0xff),
      Buffer.from([0, 0, 0, 5, 0, 0, 0, 0, 1]),
    ]) {
      expect(
        await refusal(tableOf(await serve((socket) => socket.once("data", () => socket.end(reply))), "t")),
      ).toContain("cannot be reached");
    }
  });

  test.each([
    [{ "properties.sesion.timeout.ms": "1" }, "Did you mean 'properties.session.timeout.ms'?"],
    [{ "properties.sasl.kerberos.service.name": "kafka" }, "Weir does not support it"],
    [{ "properties.bootstrap.servers": "127.0.0.1" }, "expected HOST:PORT"],
    [{ "topic-pattern": "t.*" }, "exactly one of the options 'topic' and 'topic-pattern'"],
    [{ topic: "a b" }, "expected names of letters"],
    [{ "value.raw.charset": "UTF-8" }, "Unknown option 'value.raw.charset'"],
    [{ "key.format": "raw" }, "need each other"],
    [{ "key.format": "raw", "key.fields": "w" }, "'w', which is not a physical column"],
    [{ "key.format": "raw", "key.fields": "v", "key.fields-prefix": "k_" }, "'EXCEPT_KEY'"],
    [{ "scan.startup.mode": "group-offsets" }, "needs the option 'properties.group.id'"],
    [{ "scan.startup.mode": "timestamp" }, "needs the option 'scan.startup.timestamp-millis'"],
    [{ "scan.startup.timestamp-millis": "5" }, "needs 'scan.startup.mode' = 'timestamp'"],
    [{ connector: "upsert-kafka", "key.format": "raw", "value.format": "raw" }, "needs a PRIMARY KEY"],
    [{ "properties.sasl.jaas.config": "hunter2" }, "needs a 'properties.security.protocol' with SASL"],
    [
      { "properties.sasl.jaas.config": "hunter2", "properties.security.protocol": "SASL_SSL" },
      "must name PlainLoginModule",
    ],
    [
      { "properties.ssl.keystore.key": "hunter2", "properties.security.protocol": "SSL" },
      "'properties.ssl.keystore.key' gives cannot be used",
    ],
    [{ "properties.ssl.truststore.location": "none.pem", "properties.security.protocol": "SSL" }, "cannot be read"],
  ])("%j is refused", async (options, message) => {
    const clause = withClause({ brokers: await closedAddress() }, "t", { ...BOUNDED, ...options });
    const error = await rowsOf(`CREATE TABLE t (v STRING) ${clause}; SELECT * FROM t`).catch(String);
    expect(error).toContain(message);
    expect(error).not.toContain("hunter2");
  });

  test.each([
    ["v STRING, o BIGINT METADATA FROM 'offset'", "INSERT INTO t VALUES ('a', 1)", "Declare column `o` as VIRTUAL"],
    ["v STRING, o BIGINT METADATA FROM 'ofset'", "SELECT * FROM t", "Did you mean 'offset'?"],
    ["v STRING, o DATE METADATA FROM 'offset'", "SELECT * FROM t", "cannot be DATE"],
    ["v STRING PRIMARY KEY NOT ENFORCED", "SELECT * FROM t", "upsert-kafka"],
    ["v STRING", "INSERT OVERWRITE t VALUES ('a')", "cannot be overwritten"],
  ])("(%s) is refused for %s", async (columns, statement, message) => {
    const clause = withClause({ brokers: await closedAddress() }, "t", BOUNDED);
    await expect(rowsOf(`CREATE TABLE t (${columns}) ${clause}; ${statement}`)).rejects.toThrow(message);
  });
});

describeKafka("connecting", () => {
  test("a missing topic is an error, and is not created", async () => {
    const kafka = await sharedKafka();
    const topic = await kafka.createTopic();
    expect(await refusal(tableOf(kafka, `${topic}x`))).toContain(`has no topic '${topic}x'. Did you mean '${topic}'?`);
  });

  test("one live bootstrap server is enough, and a property without effect says so", async () => {
    const kafka = await sharedKafka();
    const table = tableOf({ brokers: `${await closedAddress()},${kafka.brokers}` }, await kafka.createTopic(), {
      ...BOUNDED,
      "properties.linger.ms": "5",
    });
    const reader = await openReader(table);
    await reader.readUntil();
    expect(reader.warnings).toEqual(["Option 'properties.linger.ms' has no effect in Weir."]);
  });

  test("a reader and a writer ride out a restart of the broker, and a commit can be tried again", async () => {
    const kafka = await privateKafka({ "auto.create.topics.enable": true });
    onTestFinished(() => kafka.broker.stop());
    const sink = await openSink(
      tableOf(kafka, "made-on-demand", { ...EXACTLY_ONCE, "properties.allow.auto.create.topics": "true" }),
    );
    const [writer, reader] = [await sink.writer(), await openReader(tableOf(kafka, "made-on-demand"))];
    const reading = reader.take(3);
    const before = await writer.prepare(["before"]);
    await writer.write(["around"]);
    await kafka.broker.kill();
    const during = writer.prepare(["during"]);
    await expect(sink.commit([before])).rejects.toMatchObject({ name: "KafkaError", retriable: true });
    await kafka.broker.restart();
    await sink.commit([before, await during]);
    expect(await reading).toEqual(["before", "around", "during"]);
  });
});

describeKafka("security", () => {
  let secured, topic;
  beforeAll(async () => {
    secured = await securedKafka();
    topic = await new TestKafka(secured.addresses.PLAINTEXT).createTopic();
  });

  const at = (protocol, properties, listener = protocol) => [
    { brokers: secured.addresses[listener] },
    topic,
    prefixed({ "security.protocol": protocol, ...properties }),
  ];
  const trusting = () => ({ "ssl.truststore.location": secured.certificate });
  const login = (mechanism, password = secured.password) => ({
    "sasl.mechanism": mechanism,
    "sasl.jaas.config": `org.apache.flink.kafka.shaded.org.apache.kafka.common.security.${mechanism === "PLAIN" ? "plain.Plain" : "scram.Scram"}LoginModule required username="${secured.username}" password="${password}";`,
  });

  let sent = 0;
  async function expectToWork([kafka, , options]) {
    const sink = await openSink(tableOf(kafka, topic, { ...options, ...EXACTLY_ONCE }));
    const prepared = await (await sink.writer()).prepare([`m${++sent}`]);
    await sink.commit([prepared]);
    expect((await readAll(kafka, topic, options)).at(-1)).toBe(`m${sent}`);
    expect(JSON.stringify(prepared)).not.toContain(secured.password);
  }

  test.each(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])("SASL %s, with and without TLS", async (mechanism) => {
    await expectToWork(at("SASL_PLAINTEXT", login(mechanism)));
    await expectToWork(at("SASL_SSL", { ...login(mechanism), ...trusting() }));
    const message = await refusal(tableOf(...at("SASL_PLAINTEXT", login(mechanism, "hunter2"))));
    expect(message).toContain("Check the username and password");
    expect(message).not.toContain("hunter2");
  });

  test("TLS with a client certificate in PEM, from files or inline", async () => {
    await expectToWork(at("SSL", { ...trusting(), "ssl.keystore.type": "PEM", "ssl.keystore.location": secured.both }));
    const [certificate, key] = [secured.certificate, secured.key].map((path) =>
      readFileSync(path, "utf8").replaceAll("\n", " "),
    );
    await expectToWork(
      at("SSL", {
        "ssl.truststore.certificates": certificate,
        "ssl.keystore.certificate.chain": certificate,
        "ssl.keystore.key": key,
      }),
    );
  });

  test("TLS with PKCS#12 stores, such as keytool makes", async () => {
    const [keystore, truststore, jks] = ["key.p12", "trust.p12", "old.jks"].map((name) =>
      join(temporaryDirectory(), name),
    );
    await run("openssl", ["pkcs12", "-export", "-in", secured.both, "-out", keystore, "-passout", "pass:key-secret"]);
    await run("keytool", [
      "-importcert",
      "-noprompt",
      "-file",
      secured.certificate,
      "-keystore",
      truststore,
      "-storepass",
      "trust-secret",
    ]);
    const stores = {
      "ssl.keystore.location": keystore,
      "ssl.keystore.password": "key-secret",
      "ssl.truststore.location": truststore,
      "ssl.truststore.password": "trust-secret",
    };
    await expectToWork(at("SSL", stores));
    for (const store of ["keystore", "truststore"]) {
      const message = await refusal(tableOf(...at("SSL", { ...stores, [`ssl.${store}.password`]: "hunter2" })));
      expect(message).toMatch(new RegExp(`ssl.${store}.location.*password`));
    }
    writeFileSync(jks, Buffer.from("feedfeed00000002", "hex"));
    expect(await refusal(tableOf(...at("SSL", { "ssl.truststore.location": jks })))).toContain(
      "keytool -importkeystore",
    );
  });

  test("each mismatch with the broker says what to check", async () => {
    const messages = await Promise.all(
      [
        at("SASL_SSL", login("PLAIN")),
        at("SSL", trusting()),
        at("PLAINTEXT", {}, "SSL"),
        at("PLAINTEXT", {}, "SASL_PLAINTEXT"),
        at("SSL", trusting(), "PLAINTEXT"),
        at("SASL_PLAINTEXT", login("PLAIN"), "PLAINTEXT"),
      ].map((args) => refusal(tableOf(...args))),
    );
    const hints = ["ssl.truststore.location", "ssl.keystore.location", ...Array(4).fill("security.protocol")];
    expect(messages).toEqual(hints.map((hint) => expect.stringContaining(hint)));
  });

  test("a certificate for another host is refused, unless that check is off", async () => {
    const [, , options] = at("SASL_SSL", { ...login("PLAIN"), ...trusting() });
    const byName = { brokers: secured.addresses.SASL_SSL.replace("127.0.0.1", "localhost") };
    expect(await refusal(tableOf(byName, topic, options))).toContain("is not trusted");
    await expectToWork([byName, topic, { ...options, "properties.ssl.endpoint.identification.algorithm": "" }]);
  });
});
