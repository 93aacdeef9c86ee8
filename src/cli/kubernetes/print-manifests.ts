import { basename, extname, isAbsolute } from "node:path";
import { locateError, type Script } from "../../client/script.js";
import { SqlError } from "../../common/errors.js";
import { security, taskManager } from "../../options/cluster-options.js";
import { kubernetes, kubernetesName } from "../../options/deployment-options.js";
import { checkSettings, type Settings } from "../../options/option.js";
import { checkpointing } from "../../options/runtime-options.js";
import { SESSION_OPTIONS } from "../../options/session-options.js";
import { createFleet, slotsOfEach } from "../../runtime/cluster/providers/open-provider.js";
import { electionTimes } from "../../server/leadership/elect.js";
import type { Statement } from "../../sql/ast.js";
import { parseScript } from "../../sql/parser/script.js";
import { type Flags, UsageError } from "../flags.js";
import { readScript } from "../run.js";
import { printNote, printResult } from "../terminal.js";
import type { ClusterSpec } from "./cluster-spec.js";
import { manifestsOf } from "./manifests.js";
import { ownSettings } from "./pods.js";
import { toYaml } from "./yaml.js";

export interface KubernetesFlags extends Flags {
  readonly name?: string;
  readonly namespace?: string;
  readonly image: string;
  readonly standby: number;
  readonly claim?: string;
  readonly envFrom?: readonly string[];
}

/** `kubectl apply` copies each object into an annotation, which holds 256 KiB. */
const MAX_JOB_BYTES = 200_000;

const LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;
const SUBDOMAIN = /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/;

export async function printManifests(file: string, flags: KubernetesFlags): Promise<void> {
  if (flags.fresh) throw new UsageError("With --fresh, every new leader would start the job over.");
  const script = await readScript(file);
  const spec = specOf(file, script, flags);
  const directory = checkpointing.directory.read({ ...spec.settings, ...settingsIn(script) });
  if (directory === undefined) {
    printNote(`Warning: without '${checkpointing.directory.key}', a new job manager runs the script from its start.`);
  } else if (spec.claim === undefined && !/^s3a?:/.test(directory)) {
    printNote("Warning: checkpoints must be where every pod sees them. Use an s3:// location, or --claim.");
  }
  await printResult(manifestsOf(spec).map(toYaml).join("---\n"));
}

function specOf(file: string, script: Script, flags: KubernetesFlags): ClusterSpec {
  const slots = flags.slots === undefined ? {} : { [taskManager.slots.key]: String(flags.slots) };
  const settings = { ...flags.define, ...slots };
  // What the job manager would refuse is refused here, where someone is watching.
  checkSettings(settings, SESSION_OPTIONS);
  createFleet(settings);
  electionTimes(settings);
  const spec: ClusterSpec = {
    name: nameOf(file, flags.name),
    namespace: flags.namespace && checked("--namespace", flags.namespace, LABEL),
    image: checked("--image", flags.image, /^\S+$/),
    script: script.text,
    settings,
    slotsEach: slotsOfEach(settings),
    standbys: flags.standby,
    claim: flags.claim && checked("--claim", flags.claim, SUBDOMAIN),
    environmentSecrets: (flags.envFrom ?? []).map((name) => checked("--env-from", name, SUBDOMAIN)),
  };
  const decided = [kubernetes.namespace, kubernetes.image, kubernetes.configFile, security.tokenFile];
  const taken = [...Object.keys(ownSettings(spec)), ...decided.map(({ key }) => key)].find((key) => key in settings);
  if (taken !== undefined) throw new UsageError(`The manifests decide '${taken}'. See weir kubernetes --help.`);
  if (Buffer.byteLength(JSON.stringify([script.text, settings])) > MAX_JOB_BYTES) {
    throw new UsageError(`The script and its options may have at most ${MAX_JOB_BYTES / 1000} kB.`);
  }
  return spec;
}

function nameOf(file: string, given: string | undefined): string {
  const words =
    basename(file, extname(file))
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const name = kubernetesName.parse(given ?? words.join("-"));
  if (name === undefined) throw new UsageError(`Give --name as ${kubernetesName.expected}.`);
  return name;
}

function checked(flag: string, value: string, pattern: RegExp): string {
  if (!pattern.test(value)) throw new UsageError(`Kubernetes does not allow '${value}' for ${flag}.`);
  return value;
}

/** Also refuses a script that does not parse, or that pods could not run. */
function settingsIn(script: Script): Settings {
  try {
    const statements = [...parseScript(script.text)].map(({ statement }) => statement);
    statements.forEach(refuseLocalModule);
    const properties = statements.flatMap((statement) =>
      statement.kind === "set" && statement.property !== null ? [statement.property] : [],
    );
    return Object.fromEntries(properties.map(({ key, value }) => [key, value]));
  } catch (error) {
    throw locateError(error, script);
  }
}

function refuseLocalModule(statement: Statement): void {
  if (statement.kind !== "create-function" || isAbsolute(statement.path)) return;
  throw new SqlError(
    `The manifests carry the script, but not the module '${statement.path}'. ` +
      "Put it in the image or on the volume of --claim, and give its absolute path there.",
    statement.position,
  );
}
