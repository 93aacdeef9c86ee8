import { inspect } from "node:util";
import { asClause } from "../../common/sentences.js";
import type { Settings } from "../../options/option.js";
import { autoscaler } from "../../options/autoscaler-options.js";
import type { PolicyAnswer, PolicyInput, ScalingDecision } from "./policy.js";

const MAX_REASON_LENGTH = 2000;

/** What is wrong with a policy's answer, which may be anything at all. It completes "The policy failed: …". */
export function faultOf(answer: unknown, { vertices }: PolicyInput): string | undefined {
  if (answer === null || answer === undefined) return undefined;
  if (!isPlain(answer) || !isPlain(answer.targets)) {
    return `it answered ${show(answer)}, not { targets: { [vertex id]: parallelism } }`;
  }
  for (const [key, target] of Object.entries(answer.targets)) {
    if (!vertices.some(({ id }) => String(id) === key)) return `the job has no vertex ${show(key)}`;
    if (typeof target !== "number" || !Number.isInteger(target) || target < 1) {
      return `its target for vertex ${key} is ${show(target)}, not a whole number of at least 1`;
    }
  }
  return undefined;
}

/** One bad target voids the whole answer. One that is merely out of bounds is brought within them. */
export function decisionFrom(
  answer: PolicyAnswer | null | undefined,
  input: PolicyInput,
  settings: Settings,
): ScalingDecision {
  const fault = faultOf(answer, input);
  if (fault !== undefined) return failure(input, fault);
  const { targets, reason } = answer ?? { targets: {}, reason: "The policy asked for nothing." };
  const [lowest, highest] = [autoscaler.minParallelism.read(settings), autoscaler.maxParallelism.read(settings)];
  const changes = input.vertices
    .filter(({ id }) => Object.hasOwn(targets, id))
    .map(({ id, wantedParallelism, maxParallelism }) => {
      return {
        vertex: id,
        from: wantedParallelism,
        to: Math.min(Math.max(targets[id], lowest), highest, maxParallelism),
      };
    })
    .filter(({ from, to }) => from !== to);
  const outcome = changes.length === 0 ? "unchanged" : autoscaler.applies.read(settings) ? "applied" : "advised";
  return decision(input, outcome, changes, typeof reason === "string" ? reason : "The policy gave no reason.");
}

/** `cause` completes "The policy failed: …". */
export function failure(input: PolicyInput, cause: string): ScalingDecision {
  return decision(input, "failed", [], `The policy failed: ${asClause(cause)}.`);
}

function decision(
  input: PolicyInput,
  outcome: ScalingDecision["outcome"],
  changes: ScalingDecision["changes"],
  reason: string,
): ScalingDecision {
  return { outcome, changes, reason: reason.slice(0, MAX_REASON_LENGTH), input };
}

/** A `Map` or an array would otherwise pass for an object with other entries than its author meant. */
function isPlain(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function show(value: unknown): string {
  return inspect(value, { depth: 1, breakLength: Infinity, maxArrayLength: 5, maxStringLength: 100 });
}
