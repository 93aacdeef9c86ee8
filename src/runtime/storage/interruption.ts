import { LostLockError } from "./holder.js";

/** Of a network, or of a folder that is mounted over one. */
const OUTAGE_CODES = /^E(CONN\w+|TIMEDOUT|PIPE|(HOST|NET)(UNREACH|DOWN)|AI_AGAIN|IO|STALE)$/;

/** Of a folder that cannot be written for now. */
const REFUSAL_CODES = /^E(ROFS|ACCES|PERM)$/;

const RETRY_MS = 1000;

interface SystemOrS3Error extends Error {
  readonly code?: string;
  readonly $metadata?: { readonly httpStatusCode?: number };
}

/** Another process has taken the job over. */
export function isSuperseded(error: unknown): boolean {
  return causesOf(error).some((cause) => cause instanceof LostLockError);
}

/** Something that the job needs could not be reached, so the same job may succeed later. */
export function isOutage(error: unknown): boolean {
  return causesOf(error).some(({ name, code = "", $metadata }: SystemOrS3Error) => {
    const status = $metadata?.httpStatusCode ?? 0;
    return name === "TimeoutError" || OUTAGE_CODES.test(code) || status === 429 || status >= 500;
  });
}

/**
 * Releases a lock, and in an outage keeps trying in the background. A lock that stayed would keep its job from running
 * again for as long as this process lives.
 */
export async function letGo(release: () => Promise<unknown>): Promise<void> {
  await release().catch((error: unknown) => {
    const isRefused = REFUSAL_CODES.test((error as SystemOrS3Error).code ?? "");
    if (isOutage(error) || isRefused) setTimeout(() => void letGo(release), RETRY_MS).unref();
  });
}

function causesOf(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causesOf(error.cause)] : [];
}
