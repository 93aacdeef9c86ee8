import { delay, request } from "./http.js";
import type { VertexModel } from "./model.js";

interface Operation {
  readonly location?: string;
  readonly "failure-cause"?: { readonly "stack-trace": string };
}

export async function cancelJob(job: string): Promise<void> {
  await request("PATCH", `jobs/${job}`);
}

/** Gives the savepoint's path. */
export async function takeSavepoint(job: string, directory: string, stops: boolean): Promise<string> {
  const route = `jobs/${job}/savepoints`;
  const body = { "target-directory": directory, "cancel-job": stops };
  const started = await request<{ "request-id": string }>("POST", route, body);
  for (; ; await delay(250)) {
    const { operation } = await request<{ operation: Operation | null }>("GET", `${route}/${started["request-id"]}`);
    if (operation?.["failure-cause"]) throw new Error(operation["failure-cause"]["stack-trace"]);
    if (operation) return operation.location!;
  }
}

/** A vertex keeps its lower bound where it can, so that the job runs on if the new slots are not there. */
export async function rescale(job: string, targets: readonly (readonly [VertexModel, number])[]): Promise<void> {
  const requirements = targets.map(([{ id, bounds }, upperBound]) => {
    const parallelism = { lowerBound: Math.min(bounds?.lower ?? 1, upperBound), upperBound };
    return [id.toString(16).padStart(32, "0"), { parallelism }] as const;
  });
  await request("PUT", `jobs/${job}/resource-requirements`, Object.fromEntries(requirements));
}
