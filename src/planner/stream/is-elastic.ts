import type { Settings } from "../../options/option.js";

/** Whether the job's parallelism may change while it runs. */
export function isElastic(settings: Settings): boolean {
  return (
    settings["jobmanager.scheduler"]?.toLowerCase() === "adaptive" ||
    settings["scheduler-mode"]?.toLowerCase() === "reactive" ||
    settings["job.autoscaler.enabled"]?.toLowerCase() === "true"
  );
}
