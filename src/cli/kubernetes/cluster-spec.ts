import type { Settings } from "../../options/option.js";

/** A one-job cluster, as the command line describes it. */
export interface ClusterSpec {
  readonly name: string;
  /** Without one, kubectl's holds. */
  readonly namespace: string | undefined;
  readonly image: string;
  readonly script: string;
  readonly settings: Settings;
  readonly slotsEach: number;
  readonly standbys: number;
  /** A PersistentVolumeClaim that every pod has as its working directory. */
  readonly claim: string | undefined;
  /** Secrets whose keys become every pod's environment variables. */
  readonly environmentSecrets: readonly string[];
}

export const PORT = 8081;
export const SCRIPT_KEY = "job.sql";
export const TEMPLATE_KEY = "taskmanager.yaml";

export function namesOf({ name }: ClusterSpec): Record<"token" | "job" | "template", string> {
  return { token: `${name}-token`, job: `${name}-job`, template: `${name}-taskmanager` };
}

/** Of an option's value in the job's Secret, and of the variable that carries it to the job manager. */
export function optionKey(index: number): string {
  return `WEIR_OPTION_${index + 1}`;
}
