import { conceal } from "../../options/variables.js";
import type { JobReport } from "./report.js";

/** Puts references to environment variables in the place of their values, in the fields that options can reach. */
export function concealReport(report: JobReport): JobReport {
  const { name, error, stream } = report;
  const checkpoint = stream?.latestCheckpoint;
  return {
    ...report,
    name: conceal(name),
    ...(error !== undefined && { error: conceal(error) }),
    ...(checkpoint && { stream: { ...stream, latestCheckpoint: { ...checkpoint, path: conceal(checkpoint.path) } } }),
  };
}
