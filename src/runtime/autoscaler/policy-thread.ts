// The entry point of the thread that runs a user's policy module.
import { pathToFileURL } from "node:url";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../common/errors.js";
import type { PolicyReply } from "./module-policy.js";
import type { PolicyInput, RescalingPolicy } from "./policy.js";

const port = parentPort!;
const path = workerData as string;
/** It never fires: when the time is up, the thread is ended. */
const { signal } = new AbortController();

port.on("message", (input: PolicyInput) => void answer(input));

async function answer(input: PolicyInput): Promise<void> {
  try {
    const { default: policy } = (await import(pathToFileURL(path).href)) as { default?: Partial<RescalingPolicy> };
    if (typeof policy?.decide !== "function")
      throw new Error(`${path} must have 'export default { decide(input) { … } }'`);
    port.postMessage({ answer: await policy.decide(input, signal) } satisfies PolicyReply);
  } catch (error) {
    port.postMessage({ error: messageOf(error) } satisfies PolicyReply);
  }
}
