import { answerQuestions, type PolicyQuestion } from "../../runtime/autoscaler/policy-relay.js";
import type { RescalingPolicy } from "../../runtime/autoscaler/policy.js";
import { API } from "./protocol.js";
import type { RestClient } from "./rest-client.js";

/** Answers for a job's policy until the job ends, turns out to have none or cannot be reached, or `closed` aborts. */
export async function servePolicy(
  policy: RescalingPolicy,
  client: RestClient,
  job: string,
  closed: AbortSignal,
): Promise<void> {
  const path = `${API}/jobs/${job}/policy`;
  await answerQuestions(
    policy,
    {
      question: async (signal) =>
        (await client.call<{ question: PolicyQuestion | null }>("POST", `${path}/question`, undefined, signal))
          .question,
      answer: (id, reply) => client.call("POST", `${path}/answer`, { id, ...reply }),
    },
    closed,
  ).catch(() => undefined);
}
