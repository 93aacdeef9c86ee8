import { randomBytes } from "node:crypto";
import { messageOf } from "../../common/errors.js";
import { MAX_TIMER_MS } from "../../common/timer.js";
import type { Settings } from "../../options/option.js";
import { sessions } from "../../options/server-options.js";
import { HttpError } from "../http-error.js";
import { HostedSession, type SessionRequest, type SessionServices } from "./hosted-session.js";

interface Entry {
  readonly session: HostedSession;
  /** Requests under way. A session with any is not idle. */
  users: number;
  expiry?: NodeJS.Timeout;
}

/** The open sessions, by a handle that cannot be guessed. */
export class SessionPool {
  readonly idleTimeoutMs: number;
  private readonly limit: number;
  private readonly entries = new Map<string, Entry>();
  /** Those whose clients have left, until their jobs end. */
  private readonly closing = new Set<Promise<void>>();
  private refusal: HttpError | undefined;

  constructor(
    settings: Settings,
    private readonly services: SessionServices,
  ) {
    this.idleTimeoutMs = Math.min(sessions.idleTimeout.read(settings), MAX_TIMER_MS);
    this.limit = sessions.max.read(settings);
  }

  get size(): number {
    return this.entries.size;
  }

  open(request: SessionRequest): string {
    if (this.refusal !== undefined) throw this.refusal;
    if (this.size >= this.limit) {
      throw new HttpError(429, `The job manager has as many sessions as '${sessions.max.key}' allows (${this.limit}).`);
    }
    const handle = randomBytes(16).toString("hex");
    this.entries.set(handle, { session: new HostedSession(request, this.services), users: 0 });
    this.use(handle);
    return handle;
  }

  /** The session is not idle before `until`. */
  use(handle: string, until: Promise<unknown> = Promise.resolve()): HostedSession {
    if (this.refusal !== undefined) throw this.refusal;
    const entry = this.entries.get(handle);
    if (entry === undefined) {
      throw new HttpError(
        404,
        "The session is gone, and its tables with it: it was closed or idle for too long, or the job manager has restarted.",
      );
    }
    clearTimeout(entry.expiry);
    entry.users++;
    void until.then(() => {
      if (--entry.users > 0 || this.idleTimeoutMs === 0 || !this.entries.has(handle)) return;
      entry.expiry = setTimeout(() => void this.close(handle), this.idleTimeoutMs).unref();
    });
    return entry.session;
  }

  /** Resolves when all has ended that dies with its client. */
  async close(handle: string): Promise<void> {
    const entry = this.entries.get(handle);
    if (entry === undefined) return;
    const { session, expiry } = entry;
    clearTimeout(expiry);
    this.entries.delete(handle);
    const left = session.leave();
    const closed: Promise<void> = left
      .then(() => session.close())
      .catch((error: unknown) => this.services.log(`A session could not be closed: ${messageOf(error)}`))
      .finally(() => this.closing.delete(closed));
    this.closing.add(closed);
    await left;
  }

  /** Answers every further request with `refusal`. */
  refuse(refusal: HttpError): void {
    this.refusal = refusal;
  }

  /** `endJobs` ends the jobs that would otherwise outlive their sessions. */
  async shutDown(endJobs: () => Promise<void>): Promise<void> {
    this.refuse(new HttpError(503, "The job manager is shutting down."));
    for (const { session } of this.entries.values()) session.expectShutdown();
    await endJobs();
    await Promise.all([...this.entries.keys()].map((handle) => this.close(handle)));
    await Promise.all(this.closing);
  }
}
