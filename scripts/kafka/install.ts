import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheRoot } from "../../tpch/cache.js";
import { fetchJars, filledOnce, hasJava17, hasProgram } from "../services.js";

export { run } from "../services.js";

export const KAFKA_VERSION = "4.3.1";
const HOME = join(cacheRoot(), `kafka-${KAFKA_VERSION}`);

/** These favour a quick start and little memory over peak speed. */
export const JVM_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms64m", "-Xmx512m"];

const dependency = (group: string, name: string, version: string, more = ""): string =>
  `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>${more}</dependency>`;

// The console tools would otherwise bring all of Kafka Connect with them.
const ALONE = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>";

const POM = `<project>
  <modelVersion>4.0.0</modelVersion><groupId>weir</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    ${dependency("org.apache.kafka", "kafka_2.13", KAFKA_VERSION)}
    ${dependency("org.apache.kafka", "kafka-tools", KAFKA_VERSION, ALONE)}
    ${dependency("org.slf4j", "slf4j-api", "2.0.17")}
    ${dependency("org.slf4j", "slf4j-simple", "2.0.17")}
  </dependencies>
</project>`;

export function isInstalled(): boolean {
  return existsSync(join(HOME, "libs"));
}

/** What must be installed before a broker can run here, if anything. */
export function missingTool(): string | undefined {
  if (!hasJava17()) return "Java 17 or later";
  if (!isInstalled() && !hasProgram("mvn")) return "Maven";
  return undefined;
}

/** The class path of the broker and its tools, which are fetched from Maven Central the first time. */
export async function kafkaClassPath(): Promise<string> {
  const libs = await cachedFolder("libs", async (folder) => {
    await writeFile(join(folder, "pom.xml"), POM);
    await fetchJars(`Kafka ${KAFKA_VERSION}`, folder, "copy-dependencies", ["-DincludeScope=runtime"]);
  });
  return join(libs, "*");
}

export function cachedFolder(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  return filledOnce(join(HOME, name), fill);
}
