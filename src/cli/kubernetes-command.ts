import { type Command, InvalidArgumentError } from "commander";
import type { KubernetesFlags } from "./kubernetes/print-manifests.js";

export function addKubernetesCommand(program: Command): void {
  program
    .command("kubernetes")
    .description("print the manifests of a cluster that runs one script")
    .argument("<file>", 'the script, or "-" for standard input')
    .option("--name <name>", "of the cluster's objects (default: from the file's name)")
    .option("--namespace <name>", "where they go (default: kubectl's)")
    .option("--image <image>", "made from deploy/Dockerfile", `weir:${program.version()}`)
    .option("--standby <count>", "job managers that wait to take over", parseStandbys, 0)
    .option("--claim <name>", "a PersistentVolumeClaim that all pods share as their working directory")
    .option("--env-from <secret>", "a Secret with environment variables for all pods; may be repeated", collect)
    .action(async (file: string, _: unknown, command: Command) => {
      const { printManifests } = await import("./kubernetes/print-manifests.js");
      await printManifests(file, command.optsWithGlobals<KubernetesFlags>());
    });
}

function parseStandbys(text: string): number {
  if (!/^\d$/.test(text)) throw new InvalidArgumentError("Expected a whole number from 0 to 9.");
  return Number(text);
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
