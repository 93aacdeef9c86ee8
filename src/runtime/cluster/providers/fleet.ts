import type { ProvidedTaskManager } from "./resource-provider.js";

export interface FleetLimits {
  readonly slotsEach: number;
  readonly minSlots: number;
  readonly maxSlots: number;
  readonly idleTimeoutMs: number;
  readonly registrationTimeoutMs: number;
  readonly adoptionTimeoutMs: number;
  readonly retryIntervalMs: number;
}

export interface Demand {
  /** What all jobs have declared, whether they hold it or not. */
  readonly wantedSlots: number;
  /** All that are registered, provided or not. */
  readonly taskManagers: readonly { readonly id: string; readonly slots: number; readonly idle: boolean }[];
}

export type FleetCommand =
  | { readonly kind: "start"; readonly id: string }
  /** `reason` completes "Stopping it, because …", and is missing when the command is a repeat. */
  | { readonly kind: "stop"; readonly id: string; readonly reason?: string };

type Member =
  | { readonly state: "pending"; readonly deadlineMs: number; readonly adopted: boolean; detail?: string }
  | { readonly state: "registered" }
  | { readonly state: "stopping"; readonly askedAtMs: number; stillRuns?: boolean };

const MAX_BACKOFF_MS = 60_000;
const REPEAT_STOP_MS = 5000;

/**
 * Decides which task managers a provider should start and stop.
 *
 *     pending ─→ registered ─→ stopping ─→ forgotten, once the provider no longer lists it
 *        └───────────────────────↗
 *
 * It compares states instead of following events, so nothing can be missed. The caller carries out one step's commands
 * before it takes the next listing.
 */
export class Fleet {
  private readonly members = new Map<string, Member>();
  private surplusSinceMs = new Map<string, number>();
  private commands: FleetCommand[] = [];
  private hasListing = false;
  private failuresInARow = 0;
  private retryAtMs = -Infinity;

  constructor(
    private readonly limits: FleetLimits,
    private readonly newId: () => string,
  ) {}

  /** Whether a listing could tell something that the registrations do not. */
  get isUnsettled(): boolean {
    return !this.hasListing || [...this.members.values()].some(({ state }) => state !== "registered");
  }

  /** The most slots that it will supply. */
  get capacity(): number {
    const { slotsEach, maxSlots } = this.limits;
    return maxSlots - (maxSlots % slotsEach);
  }

  get ids(): string[] {
    return [...this.members.keys()];
  }

  step(nowMs: number, demand: Demand, listing?: readonly ProvidedTaskManager[]): FleetCommand[] {
    if (listing !== undefined) this.readListing(nowMs, listing);
    // Until then, an earlier job manager may have left enough.
    if (!this.hasListing) return [];
    this.readRegistrations(nowMs, demand);

    const { slotsEach, minSlots, maxSlots } = this.limits;
    const wanted = Math.min(Math.max(demand.wantedSlots, minSlots), maxSlots);
    const registered = demand.taskManagers.filter(({ id }) => this.members.get(id)?.state !== "stopping");
    const pending = this.idsWhere(({ state }) => state === "pending");
    const supply = registered.reduce((sum, { slots }) => sum + slots, pending.length * slotsEach);

    // Pending ones go first, so that a task manager that works is never given up for one that may not.
    const unused = [...pending.map((id) => ({ id, slots: slotsEach })), ...this.longestIdleFirst(registered)];
    this.stopSurplus(nowMs, supply - wanted, unused);

    const lingering = this.idsWhere((member) => member.state === "stopping" && member.stillRuns === true);
    const room = Math.floor((maxSlots - supply) / slotsEach) - lingering.length;
    let count = Math.min(Math.ceil((wanted - supply) / slotsEach), room);
    // While starts fail, one at a time finds out whether they still do.
    if (this.failuresInARow > 0) count = Math.min(count, nowMs < this.retryAtMs ? 0 : 1 - pending.length);
    for (; count > 0; count--) this.start(nowMs);
    return this.commands.splice(0);
  }

  /** Steps would miss one that is lost again before the next, and take it for a start that failed. */
  noteRegistration(id: string): void {
    if (this.members.get(id)?.state !== "pending") return;
    this.members.set(id, { state: "registered" });
    this.failuresInARow = 0;
  }

  /** The request may have had its effect all the same, so the next step stops the task manager. */
  startFailed(nowMs: number, id: string, cause: string): void {
    this.fail(nowMs, id, `it could not be started: ${cause}`);
  }

  private readListing(nowMs: number, listing: readonly ProvidedTaskManager[]): void {
    this.hasListing = true;
    const listed = new Map(listing.map((entry) => [entry.id, entry]));
    for (const { id } of listing) {
      if (this.members.has(id)) continue;
      this.members.set(id, { state: "pending", deadlineMs: nowMs + this.limits.adoptionTimeoutMs, adopted: true });
    }
    for (const [id, member] of this.members) {
      const entry = listed.get(id);
      if (member.state === "stopping") {
        member.stillRuns = entry !== undefined && entry.ended !== true;
        if (entry === undefined) this.members.delete(id);
        else if (nowMs - member.askedAtMs >= REPEAT_STOP_MS) this.stop(nowMs, id, undefined, member.stillRuns);
      } else if (member.state === "pending") {
        member.detail = entry?.detail;
        if (entry === undefined || entry.ended) this.fail(nowMs, id, withDetail("it ended", member.detail));
      }
    }
  }

  private readRegistrations(nowMs: number, demand: Demand): void {
    const registered = new Set(demand.taskManagers.map(({ id }) => id));
    for (const [id, member] of this.members) {
      if (member.state === "registered" && !registered.has(id)) this.stop(nowMs, id, "it was lost");
      if (member.state !== "pending") continue;
      if (registered.has(id)) {
        this.noteRegistration(id);
      } else if (nowMs >= member.deadlineMs) {
        this.fail(nowMs, id, withDetail("it did not register in time", member.detail));
      }
    }
  }

  private longestIdleFirst(registered: Demand["taskManagers"]): Demand["taskManagers"] {
    const since = (id: string): number => this.surplusSinceMs.get(id) ?? Number.MAX_VALUE;
    return registered.filter(({ id, idle }) => idle && this.members.has(id)).sort((a, b) => since(a.id) - since(b.id));
  }

  private stopSurplus(nowMs: number, spareSlots: number, unused: readonly { id: string; slots: number }[]): void {
    const earlier = this.surplusSinceMs;
    this.surplusSinceMs = new Map();
    for (const { id, slots } of unused) {
      if (slots > spareSlots) continue;
      spareSlots -= slots;
      const sinceMs = earlier.get(id) ?? nowMs;
      if (nowMs - sinceMs >= this.limits.idleTimeoutMs) this.stop(nowMs, id, "no job needs it");
      else this.surplusSinceMs.set(id, sinceMs);
    }
  }

  private start(nowMs: number): void {
    const id = this.newId();
    this.members.set(id, { state: "pending", deadlineMs: nowMs + this.limits.registrationTimeoutMs, adopted: false });
    this.commands.push({ kind: "start", id });
  }

  private stop(nowMs: number, id: string, reason?: string, stillRuns?: boolean): void {
    this.members.set(id, { state: "stopping", askedAtMs: nowMs, stillRuns });
    this.commands.push({ kind: "stop", id, reason });
  }

  private fail(nowMs: number, id: string, reason: string): void {
    const member = this.members.get(id);
    this.stop(nowMs, id, reason);
    // Failures during one wait count once, and what an earlier job manager left says nothing about new starts.
    if (member?.state !== "pending" || member.adopted || nowMs < this.retryAtMs) return;
    const { retryIntervalMs } = this.limits;
    const doubled = retryIntervalMs * 2 ** Math.min(this.failuresInARow++, 30);
    this.retryAtMs = nowMs + Math.min(doubled, Math.max(MAX_BACKOFF_MS, retryIntervalMs));
  }

  private idsWhere(test: (member: Member) => boolean): string[] {
    return [...this.members].filter(([, member]) => test(member)).map(([id]) => id);
  }
}

function withDetail(reason: string, detail: string | undefined): string {
  return detail === undefined ? reason : `${reason} (${detail})`;
}
