import type { Settings } from "../../options/option.js";
import { conceal } from "../../options/variables.js";
import { maskedValue } from "../../sql/catalog/secrets.js";
import type { JobView } from "../jobs/job-view.js";

/** Options as Flink lists them, with secrets hidden. */
export function configEntries(settings: Settings): { key: string; value: string }[] {
  return Object.keys(settings)
    .sort()
    .map((key) => ({ key, value: maskedValue(key, conceal(settings[key])) }));
}

export function jobConfig({ job, vertices }: JobView): object {
  const parallelism = Math.max(0, ...vertices.map((vertex) => vertex.parallelism));
  const execution = { "job-parallelism": parallelism, "object-reuse-mode": false, "user-config": {} };
  return { jid: job.id, name: job.name, "execution-config": execution };
}
