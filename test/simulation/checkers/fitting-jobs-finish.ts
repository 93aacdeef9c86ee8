import { CancelledError } from "../../../src/common/errors.js";
import { type AnyJobGraph, isStreamGraph } from "../../../src/planner/job-graph.js";
import type { Run, SimulatedJob } from "../world/client.js";
import { world } from "../world/world.js";
import { RegionOracle } from "./region-oracle.js";

/** How long after the last fault every job must have finished. None has more than a few seconds of work. */
export const PATIENCE_MS = 30_000;

const violate = (message: string) => world.violate("fitting-jobs-finish", message);

/** For a batch, its largest region. A stream runs all of its own at once, and lends at least one slot to its batch. */
export function slotsToFit(graph: AnyJobGraph): number {
  const regions = new RegionOracle(graph).slotsOfRegions();
  const largestBatch = Math.max(1, ...regions.filter(({ isStreaming }) => !isStreaming).map(({ slots }) => slots));
  if (!isStreamGraph(graph)) return largestBatch;
  return regions.reduce((sum, { slots, isStreaming }) => sum + (isStreaming ? slots : 0), largestBatch - 1);
}

/** A submission may fail only for a reason that the docs give, and that has really come about. */
export function checkFailure({ graph }: SimulatedJob, run: Run, error: Error): "refused" | "may-run-again" {
  const { message } = error;
  const struck = (...kinds: string[]) => kinds.some((kind) => world.counts.has(kind));
  const { maxSlots } = run.leader.jobManager.resources;
  if (/needs \d+ slots for its largest/.test(message) && slotsToFit(graph) > maxSlots) {
    world.count("batch refused as too wide");
    return "refused";
  }
  const isExcused =
    (error instanceof CancelledError && run.isCancelled) ||
    (/lost its lock|is locked|is missing/.test(message) && run.leader.pausedUntilMs > 0) ||
    (/simulated storage failed/.test(message) && struck("failed storage write")) ||
    (/simulated sink failed/.test(message) && struck("failed commit", "failed discard")) ||
    (/final checkpoint failed: its state could not/.test(message) && struck("declined checkpoint")) ||
    (/final checkpoint failed: it took longer/.test(message) &&
      graph.settings["execution.checkpointing.timeout"] === "200 ms") ||
    (/gave up because this happened 4 times/.test(message) && !("restart-strategy.type" in graph.settings));
  if (!isExcused)
    violate(`${graph.name} failed: ${error.cause instanceof Error ? error.cause.stack : ""} ${error.stack}`);
  if (!(error instanceof CancelledError)) world.count("submission failed with good reason");
  return "may-run-again";
}

export function checkAllFinished() {
  for (const { graph, outcome, run, runs } of world.jobs.values()) {
    if (outcome === null) {
      const status = JSON.stringify(run?.stream?.status() ?? run?.job?.waitingFor() ?? null);
      violate(`${graph.name} has not finished ${PATIENCE_MS} ms after the last fault. Its status is ${status}.`);
    }
    for (const { leader, unanswered } of runs) {
      const isInOffice = !leader.isDead && leader.pausedUntilMs === 0;
      for (const request of isInOffice ? unanswered : []) violate(`${graph.name} never answered ${request}.`);
    }
  }
}
