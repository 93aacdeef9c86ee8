import { Store } from "./store.js";

const TOKEN_KEY = "weir-token";

/** `missing` and `refused` are about the token. */
export const access = new Store<"open" | "missing" | "refused">("open");

/** With status 0, there was no answer. */
export class RequestError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly position?: Position,
  ) {
    super(message);
  }
}

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** The token stays with this tab. A cookie would also be sent by other pages, and to the host's other ports. */
export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
  access.set(token === null ? "missing" : "open");
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** Paths are relative, so that a proxy may serve everything under a prefix. */
export async function send(method: string, path: string, body?: object, init?: RequestInit): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = {
    ...(token !== null && { authorization: `Bearer ${token}` }),
    ...(body && { "content-type": "application/json" }),
  };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), ...init }).catch(() => {
    throw new RequestError(0, "The job manager does not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401 && token === sessionStorage.getItem(TOKEN_KEY) && access.value === "open") {
    sessionStorage.removeItem(TOKEN_KEY);
    access.set(token === null ? "missing" : "refused");
  }
  const refusal = (await response.json().catch(() => ({}))) as { errors?: string[]; error?: { position?: Position } };
  const message = refusal.errors?.[0] ?? `The request failed with status ${response.status}.`;
  throw new RequestError(response.status, message, refusal.error?.position);
}

export async function request<T>(method: string, path: string, body?: object, init?: RequestInit): Promise<T> {
  return (await (await send(method, path, body, init)).json()) as T;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function delay(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
