import { execFile, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { cacheRoot } from "../../tpch/cache.js";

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

export const run = promisify(execFile);

export function isInstalled(): boolean {
  return existsSync(join(HOME, "libs"));
}

/** What must be installed before a broker can run here, if anything. */
export function missingTool(): string | undefined {
  const java = spawnSync("java", ["-version"], { encoding: "utf8" });
  if (!(Number(/version "(\d+)/.exec(java.stderr ?? "")?.[1]) >= 17)) return "Java 17 or later";
  if (!isInstalled() && spawnSync("mvn --version", { shell: true }).status !== 0) return "Maven";
  return undefined;
}

/** The class path of the broker and its tools, which are fetched from Maven Central the first time. */
export async function kafkaClassPath(): Promise<string> {
  const libs = await cachedFolder("libs", async (folder) => {
    await writeFile(join(folder, "pom.xml"), POM);
    const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
    const flags = ["--quiet", "--batch-mode", "-DincludeScope=runtime", "-DoutputDirectory=."];
    await run("mvn", [...flags, goal], { cwd: folder, shell: process.platform === "win32" }).catch(
      (error: Error & { stdout?: string }) => {
        throw new Error(`Maven could not fetch Kafka ${KAFKA_VERSION}:\n${error.stdout || error.message}`);
      },
    );
  });
  return join(libs, "*");
}

/** A folder in the cache that appears whole or not at all, however many processes want it at once. */
export async function cachedFolder(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(HOME, name);
  if (existsSync(folder)) return folder;
  await mkdir(HOME, { recursive: true });
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await fill(draft);
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}
