import type { StreamNeed } from "../resources/slot-holder.js";
import { type Choices, isSameScale, type Scale } from "./choices.js";

export interface ScalingRules {
  /** For the fewest slots that the job can run on. */
  readonly waitTimeoutMs: number;
  readonly submissionStabilizationMs: number;
  readonly executingStabilizationMs: number;
  readonly cooldownMs: number;
  /** Whether the tasks' state can be handed over to new tasks. */
  readonly canRescale: boolean;
}

export type ScalingEvent =
  /** `hasLost` if slots that the job held are gone. */
  | { readonly kind: "offer"; readonly slots: number; readonly hasLost: boolean }
  | { readonly kind: "require"; readonly choices: Choices; readonly reason: string }
  /** What `prepare` asked for has been done. */
  | { readonly kind: "prepared" }
  /** After `suspend` or `abandon`: every task has stopped, and only the prepared slots are still held. */
  | { readonly kind: "stopped" }
  | { readonly kind: "clock" };

export interface Rescale {
  readonly from: Scale;
  readonly reason: string;
}

export type ScalingCommand =
  | { readonly kind: "declare"; readonly need: StreamNeed }
  /** Take the slots for this scale and warm their threads, while the tasks go on. */
  | { readonly kind: "prepare"; readonly scale: Scale }
  | { readonly kind: "discard-prepared" }
  /** Take a last checkpoint, then stop the tasks. */
  | { readonly kind: "suspend" }
  /** Stop the tasks at once. */
  | { readonly kind: "abandon" }
  /** Take slots in place of the lost ones, so that only their regions restart. */
  | { readonly kind: "replace-lost" }
  /** From the latest checkpoint, on the prepared slots if there are any. */
  | { readonly kind: "start"; readonly scale: Scale; readonly rescale: Rescale | null }
  /** The last command. */
  | { readonly kind: "give-up" };

type State =
  /** `after` is what ran before. `steadyMs` is since when the job could have started. */
  | { readonly kind: "waiting"; readonly sinceMs: number; readonly after: Rescale | null; steadyMs: number | null }
  /** `steadyMs` is since when another scale has been called for. */
  | { readonly kind: "executing"; readonly scale: Scale; readonly sinceMs: number; steadyMs: number | null }
  | { readonly kind: "preparing" | "suspending"; readonly scale: Scale; readonly to: Scale; readonly reason: string }
  | { readonly kind: "abandoning"; readonly scale: Scale }
  | { readonly kind: "ended" };

const LOSS = "a task manager was lost";

/**
 * Chooses a stream's parallelism from the slots that it is offered. Events go in and commands come out; it has no other
 * effect. A task's failure is none of its business: the region scheduler restarts the region in the same slots.
 *
 * ```text
 * waiting ──► executing ──► preparing ──► suspending ──► executing
 *    ▲            │             │             │
 *    └─ abandoning ◄────────────┴─────────────┘ slots are lost, and too few are left to replace them
 * ```
 */
export class AdaptiveScheduler {
  /** When to send `clock`, unless something else happens first. */
  wakeMs = Infinity;
  private state: State;
  private offered = 0;
  private best: Scale | null = null;
  /** Why the requirements changed, until the job has followed them. */
  private request: string | null = null;
  private declared: StreamNeed | undefined;
  private commands: ScalingCommand[] = [];

  constructor(
    private choices: Choices,
    private readonly rules: ScalingRules,
    private readonly nowMs: () => number,
  ) {
    this.state = { kind: "waiting", sinceMs: nowMs(), after: null, steadyMs: null };
  }

  get phase(): State["kind"] {
    return this.state.kind;
  }

  handle(event: ScalingEvent): ScalingCommand[] {
    this.commands = [];
    this.apply(event);
    // Replacing gives spare slots back, which may change the offer. The next decision waits to hear of that.
    if (this.commands.at(-1)?.kind === "replace-lost") this.wakeMs = this.nowMs();
    else this.proceed();
    // Last, since the offer that the other commands rely on may change with it.
    this.declare();
    return this.commands;
  }

  private apply(event: ScalingEvent): void {
    const { state } = this;
    switch (event.kind) {
      case "offer":
        this.offered = event.slots;
        this.best = this.choices.best(this.offered);
        return event.hasLost ? this.lose() : undefined;
      case "require":
        this.choices = event.choices;
        this.best = this.choices.best(this.offered);
        this.request = event.reason;
        return;
      case "prepared":
        if (state.kind !== "preparing") return;
        this.state = { ...state, kind: "suspending" };
        return void this.commands.push({ kind: "suspend" });
      case "stopped":
        if (state.kind === "suspending") return this.start(state.to, { from: state.scale, reason: state.reason });
        if (state.kind !== "abandoning") return;
        this.state = {
          kind: "waiting",
          sinceMs: this.nowMs(),
          after: { from: state.scale, reason: LOSS },
          steadyMs: null,
        };
        return;
      case "clock":
        return;
    }
  }

  private lose(): void {
    const { state } = this;
    if (state.kind !== "executing" && state.kind !== "preparing" && state.kind !== "suspending") return;
    const { scale } = state;
    if (state.kind !== "executing") this.commands.push({ kind: "discard-prepared" });
    if (state.kind !== "suspending" && this.offered >= scale.slots) {
      if (state.kind === "preparing") this.state = { kind: "executing", scale, sinceMs: this.nowMs(), steadyMs: null };
      this.commands.push({ kind: "replace-lost" });
    } else {
      this.state = { kind: "abandoning", scale };
      this.commands.push({ kind: "abandon" });
    }
  }

  private proceed(): void {
    const { state } = this;
    this.wakeMs = Infinity;
    if (state.kind === "waiting") this.considerStarting(state);
    else if (state.kind === "executing") this.considerRescaling(state);
  }

  private considerStarting(state: State & { kind: "waiting" }): void {
    const { best, rules } = this;
    if (best === null) {
      state.steadyMs = null;
      if (!this.isDue(state.sinceMs + rules.waitTimeoutMs)) return;
      this.state = { kind: "ended" };
      return void this.commands.push({ kind: "give-up" });
    }
    state.steadyMs ??= this.nowMs();
    // After a loss the output stands still, so the job does not wait for better.
    const waitMs = state.after !== null || this.isAllItWants(best) ? 0 : rules.submissionStabilizationMs;
    if (this.isDue(state.steadyMs + waitMs)) this.start(best, state.after);
  }

  private considerRescaling(state: State & { kind: "executing" }): void {
    const { best, rules } = this;
    if (best === null || !rules.canRescale || isSameScale(best, state.scale)) {
      state.steadyMs = null;
      if (isSameScale(state.scale, this.choices.most)) this.request = null;
      return;
    }
    state.steadyMs ??= this.nowMs();
    const stableMs = state.steadyMs + (this.isAllItWants(best) ? 0 : rules.executingStabilizationMs);
    if (!this.isDue(Math.max(stableMs, state.sinceMs + rules.cooldownMs))) return;
    const reason =
      this.request ?? (best.slots < state.scale.slots ? "other jobs need slots" : "more slots are available");
    this.request = null;
    this.state = { kind: "preparing", scale: state.scale, to: best, reason };
    this.commands.push({ kind: "prepare", scale: best });
  }

  private start(scale: Scale, rescale: Rescale | null): void {
    if (this.state.kind === "waiting") this.request = null;
    const state = (this.state = { kind: "executing", scale, sinceMs: this.nowMs(), steadyMs: null } as const);
    this.commands.push({ kind: "start", scale, rescale: rescale && isSameScale(rescale.from, scale) ? null : rescale });
    this.considerRescaling(state);
  }

  private declare(): void {
    const { state, choices, declared } = this;
    if (state.kind === "ended") return;
    let need = { min: choices.least.slots, max: choices.most.slots };
    if (state.kind !== "waiting" && state.kind !== "abandoning") {
      // A lower bound that was raised beyond what there is does not stop a job that runs.
      const { slots } = state.scale;
      need = this.rules.canRescale ? { ...need, min: Math.min(need.min, slots) } : { min: slots, max: slots };
    }
    if (need.min !== declared?.min || need.max !== declared.max) this.commands.push({ kind: "declare", need });
    this.declared = need;
  }

  private isAllItWants(scale: Scale): boolean {
    return isSameScale(scale, this.choices.most);
  }

  /** If not, the clock is asked for. */
  private isDue(atMs: number): boolean {
    if (this.nowMs() >= atMs) return true;
    this.wakeMs = atMs;
    return false;
  }
}
