import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { cachedFolder, JVM_FLAGS, kafkaClassPath, run } from "./install.js";

/** Found from the package's root, since this module may be part of a bundle. */
const SOURCE = join(
  dirname(createRequire(import.meta.url).resolve("weir-sql/package.json")),
  "scripts/kafka/KafkaClient.java",
);

/** The arguments with which `java` runs our `KafkaClient` or one of Kafka's tools. */
export async function javaArguments(mainClass: string, args: readonly string[]): Promise<string[]> {
  const libs = await kafkaClassPath();
  const version = createHash("sha256").update(readFileSync(SOURCE)).digest("hex").slice(0, 12);
  const classes = await cachedFolder(`client-${version}`, (folder) =>
    run("javac", ["-cp", libs, "-d", folder, SOURCE]),
  );
  const logging = "-Dorg.slf4j.simpleLogger.defaultLogLevel=error";
  return [...JVM_FLAGS, logging, "-cp", classes + delimiter + libs, mainClass, ...args];
}
