import { messageOf } from "../../common/errors.js";
import { faultOf } from "./decide.js";
import type { PolicyReply } from "./module-policy.js";
import type { PolicyAnswer, PolicyInput, RescalingPolicy } from "./policy.js";

/** A policy object cannot travel to a cluster, so the questions travel to it. The autoscaler stays with the job. */

export interface PolicyQuestion {
  readonly id: number;
  readonly input: PolicyInput;
}

/** On the job manager, this stands in for the client's object. */
export class PolicyRelay implements RescalingPolicy {
  private open: (PolicyQuestion & { isTaken: boolean; readonly settle: (reply: PolicyReply) => void }) | null = null;
  private readonly listeners = new Set<() => void>();
  private asked = 0;

  async decide(input: PolicyInput, signal: AbortSignal): Promise<PolicyAnswer | null | undefined> {
    const reply = await new Promise<PolicyReply>((settle) => {
      const id = ++this.asked;
      this.open = { id, input, isTaken: false, settle };
      signal.addEventListener("abort", () => this.answer(id, { error: "the client did not answer" }));
      for (const listener of this.listeners) listener();
    });
    if ("error" in reply) throw new Error(reply.error);
    return reply.answer;
  }

  /** Waits for the next question, or gives `null` once `signal` is aborted. Each is handed out once. */
  async question(signal: AbortSignal): Promise<PolicyQuestion | null> {
    while (!signal.aborted) {
      const { open } = this;
      if (open !== null && !open.isTaken) {
        open.isTaken = true;
        return { id: open.id, input: open.input };
      }
      await this.change(signal);
    }
    return null;
  }

  /** An answer that comes too late is dropped. */
  answer(id: number, reply: PolicyReply): void {
    if (this.open?.id !== id) return;
    this.open.settle(reply);
    this.open = null;
  }

  private change(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const listener = (): void => {
        this.listeners.delete(listener);
        signal.removeEventListener("abort", listener);
        resolve();
      };
      this.listeners.add(listener);
      signal.addEventListener("abort", listener);
    });
  }
}

/** How a client reaches a job's relay. */
export interface RelayConnection {
  question(signal: AbortSignal): Promise<PolicyQuestion | null>;
  answer(id: number, reply: PolicyReply): void | Promise<void>;
}

/** On the client: answers until `signal` is aborted, and rejects if the relay cannot be asked. */
export async function answerQuestions(
  policy: RescalingPolicy,
  relay: RelayConnection,
  signal: AbortSignal,
): Promise<void> {
  let thinking = new AbortController();
  try {
    while (!signal.aborted) {
      const question = await relay.question(signal);
      if (question === null) continue;
      // A new question means that the time for the last one is up. An answer that is lost counts as late, too.
      thinking.abort();
      thinking = new AbortController();
      replyTo(question.input, policy, thinking.signal)
        .then((reply) => relay.answer(question.id, reply))
        .catch(() => undefined);
    }
  } finally {
    thinking.abort();
  }
}

/** The answer is checked here too, since JSON would turn some nonsense, such as a `Map`, into an answer that is empty. */
async function replyTo(input: PolicyInput, policy: RescalingPolicy, signal: AbortSignal): Promise<PolicyReply> {
  try {
    const answer = await policy.decide(structuredClone(input), signal);
    const fault = faultOf(answer, input);
    return fault === undefined ? { answer: answer ?? null } : { error: fault };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
