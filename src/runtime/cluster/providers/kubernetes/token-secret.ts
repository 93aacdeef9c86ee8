import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus, type KubernetesApi } from "./api.js";
import { TOKEN_KEY } from "./conventions.js";

const TRIES = 30;
const RETRY_MS = 1000;

/** Makes the token if the Secret has none, so that it never has to be written in a manifest. */
export async function tokenInSecret(api: KubernetesApi, name: string): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      return await readOrFill(api, name);
    } catch (error) {
      // An error here fails the whole Kubernetes Job, which one lost request should not.
      if (tries === TRIES || hasStatus(error, 401, 403, 404, 422)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

async function readOrFill(api: KubernetesApi, name: string): Promise<string> {
  const { core, namespace } = api;
  const secret = await api.call(`read the Secret ${name}`, (options) =>
    core.readNamespacedSecret({ namespace, name }, options),
  );
  const stored = secret.data?.[TOKEN_KEY];
  if (stored) return Buffer.from(stored, "base64").toString();

  const token = randomBytes(32).toString("hex");
  const body = { ...secret, data: { ...secret.data, [TOKEN_KEY]: Buffer.from(token).toString("base64") } };
  await api.call(`fill the Secret ${name}`, (options) =>
    core.replaceNamespacedSecret({ namespace, name, body }, options),
  );
  return token;
}
