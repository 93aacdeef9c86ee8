import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { cacheRoot } from "../../tpch/cache.js";
import { fetchJars, filledOnce, hasJava17, hasProgram, run } from "../services.js";

export const FLINK_VERSION = "2.1.0";
const LIBS = join(cacheRoot(), `flink-${FLINK_VERSION}`, "libs");

/** What conda-forge's distribution lacks. */
const FROM_MAVEN = [`flink-sql-gateway:${FLINK_VERSION}`, "flink-sql-connector-kafka:4.0.1-2.0"];

/** What must be installed before Flink can run here, if anything. */
export function missingTool(): string | undefined {
  if (!hasJava17()) return "Java 17 or later";
  return existsSync(LIBS) ? undefined : ["micromamba", "mvn"].find((program) => !hasProgram(program));
}

/** The class path of Flink, its SQL Gateway and its Kafka connector, which are fetched the first time. */
export async function flinkClassPath(): Promise<string> {
  await filledOnce(LIBS, async (folder) => {
    const prefix = join(folder, "conda");
    const source = ["--override-channels", "-c", "conda-forge", "--no-deps", `apache-flink-libraries=${FLINK_VERSION}`];
    await run("micromamba", ["create", "-q", "-y", "-p", prefix, ...source]);
    await cp(join(prefix, "pyflink", "lib"), folder, { recursive: true });
    await rm(prefix, { recursive: true });
    for (const artifact of FROM_MAVEN) {
      await fetchJars(artifact, folder, "copy", [`-Dartifact=org.apache.flink:${artifact}`]);
    }
  });
  return join(LIBS, "*");
}
