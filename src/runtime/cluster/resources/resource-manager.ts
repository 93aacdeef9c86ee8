import { assert, required } from "../../../common/assert.js";
import { counted } from "../../../common/counted.js";
import { sum } from "../../../common/numbers.js";
import { startTimer } from "../../../common/timer.js";
import type { SlotId, SlotNeed } from "../../scheduler/events.js";
import { type Claim, fairShares } from "./fair-shares.js";
import { type GroupSizes, sizesOf } from "./place-groups.js";
import type { SlotHolder, SlotProvider, StreamHolder, StreamNeed } from "./slot-holder.js";
import { SlotInventory, type TaskManagerSlots } from "./slot-inventory.js";

export interface ResourceRules {
  /** No task manager will come after the first, so a job that needs more than it has can be refused. */
  readonly isFixed?: boolean;
  /** For slots that outnumber the machine's cores. A batch job then runs about one task for each core. */
  readonly cores?: number;
  /** Sets a timer, and gives the function that clears it. */
  readonly after?: (delayMs: number, action: () => void) => () => void;
}

export interface Demand {
  /** What all jobs hold, and what more they could use. */
  readonly wantedSlots: number;
  readonly totalSlots: number;
  readonly freeSlots: number;
  readonly taskManagers: readonly TaskManagerSlots[];
}

interface BatchAccount {
  need: SlotNeed;
  readonly held: Set<SlotId>;
  /** Among jobs that hold as much, the lowest goes first. */
  turn: number;
  /** Set while the job waits for more than its turn. */
  stopPatience: (() => void) | null;
}

interface StreamAccount {
  need: StreamNeed;
  readonly held: Set<SlotId>;
  share: number;
  offered: number | null;
}

/** How far beyond the cores all jobs together go, so that short ones need not wait behind long ones. */
const OVERCOMMIT = 4;

/**
 * Shares a cluster's slots among its jobs, by what each declares.
 *
 * 1. Every stream has a fair share, which is kept free for it. One that holds more is asked to shrink.
 * 2. The batch jobs' shares form one pool, from which the job that holds the fewest is served first. Others wait
 *    behind it, so a wide region is not starved by narrow ones.
 * 3. A region or a stream gets its slots at once or not at all, and no job keeps an idle one. So none can deadlock.
 */
export class ResourceManager implements SlotProvider {
  /** The most slots that a provider will start task managers for, if there is one. */
  providedSlots = 0;
  private readonly inventory = new SlotInventory();
  /** Both in order of arrival. */
  private readonly batches = new Map<SlotHolder, BatchAccount>();
  private readonly streams = new Map<StreamHolder, StreamAccount>();
  private nextTurn = 0;
  private isSettling = false;
  private isStale = false;

  constructor(private readonly rules: ResourceRules = {}) {}

  get maxSlots(): number {
    return this.rules.isFixed ? this.inventory.totalSlots : Infinity;
  }

  /** The slots may be granted before this returns. `prepare` learns their numbers first. */
  addTaskManager(id: string, slots: number, prepare?: (slots: readonly SlotId[]) => void): readonly SlotId[] {
    const added = this.inventory.add(id, slots);
    prepare?.(added);
    this.settle();
    return added;
  }

  /** A batch job learns of the loss from its tasks' failures. */
  removeTaskManager(id: string): void {
    const slots = this.inventory.remove(id);
    const lose = (held: Set<SlotId>): SlotId[] => slots.filter((slot) => held.delete(slot));
    for (const { held } of this.batches.values()) lose(held);
    const losses = [...this.streams].map(([job, { held }]) => ({ job, lost: lose(held) }));
    for (const { job, lost } of losses) if (lost.length > 0) job.revoke(lost);
    this.settle();
  }

  locate(slot: SlotId): { readonly taskManager: string; readonly index: number } | undefined {
    return this.inventory.locate(slot);
  }

  demand(): Demand {
    const { totalSlots, freeSlots } = this.inventory;
    const ofBatches = [...this.batches.values()].map(({ need }) => need.total);
    const ofStreams = [...this.streams.values()].map(({ need, held }) =>
      Math.max(held.size, need.isReactive ? need.min : need.max),
    );
    const wantedSlots = sum(ofBatches) + sum(ofStreams);
    return { wantedSlots, totalSlots, freeSlots, taskManagers: this.inventory.list() };
  }

  declare(job: SlotHolder, need: SlotNeed, returned: readonly SlotId[]): void {
    const account = this.batches.get(job) ?? { need, held: new Set(), turn: this.nextTurn++, stopPatience: null };
    this.batches.set(job, account);
    account.need = need;
    this.inventory.release(returned.filter((slot) => account.held.delete(slot)));
    if (need.next === 0) endPatience(account);
    if (need.total === 0 && need.next === 0 && account.held.size === 0) this.batches.delete(job);
    this.settle();
  }

  /** Replaces the stream's earlier declaration. It is answered by an offer, and again whenever that changes. */
  declareStream(job: StreamHolder, need: StreamNeed): void {
    const account = this.streams.get(job) ?? { need, held: new Set(), share: 0, offered: null };
    this.streams.set(job, account);
    account.need = need;
    this.settle();
  }

  /** Gives slots for all of the groups, within the offer. Some are held already, and the job keeps the rest of those too. */
  acquire(job: StreamHolder, sizes: GroupSizes, replacing: GroupSizes = new Map()): Map<string, SlotId[]> {
    const { held, offered } = required(this.streams, job);
    let missing = sum(sizes.values()) - held.size;
    assert(missing <= Math.max(0, (offered ?? 0) - held.size), "a stream takes no more than it is offered");
    const growth = new Map<string, number>();
    for (const [group, size] of sizes) {
      growth.set(group, Math.max(0, Math.min(missing, size - (replacing.get(group) ?? 0))));
      missing -= required(growth, group);
    }
    for (const slots of this.inventory.takeFor(growth).values()) for (const slot of slots) held.add(slot);
    return this.inventory.place(sizes, held);
  }

  /** Takes back all of the stream's slots but these. */
  keepOnly(job: StreamHolder, slots: ReadonlySet<SlotId>): void {
    const { held } = required(this.streams, job);
    this.inventory.release([...held].filter((slot) => !slots.has(slot) && held.delete(slot)));
    this.settle();
  }

  endStream(job: StreamHolder): void {
    this.inventory.release(this.streams.get(job)?.held ?? []);
    this.streams.delete(job);
    this.settle();
  }

  /** What keeps a batch job that runs nothing from going on. */
  waitingFor(job: SlotHolder): string | null {
    const account = this.batches.get(job);
    return account === undefined || account.held.size > 0 || account.need.next === 0
      ? null
      : this.explainWait(account.need.next);
  }

  /** Tells a job that needs this many slots why it does not get them. */
  explainWait(needed: number): string {
    const { totalSlots } = this.inventory;
    const start = `The job waits for ${counted(needed, "slot")}`;
    if (this.willProvide(needed)) return `${start}, until the task managers that were asked for have started.`;
    if (needed > totalSlots) {
      if (this.providedSlots > 0) return `${start}, but 'slotmanager.number-of-slots.max' is ${this.providedSlots}.`;
      return `${start}, but the cluster has ${totalSlots === 0 ? "none" : `only ${totalSlots}`}. Start a task manager.`;
    }
    const kept = [...this.streams.values()].filter(({ held }) => held.size > 0).map(({ need }) => need.min);
    return sum(kept) + needed > totalSlots
      ? `The job waits for a stream to end: streams hold too many of the ${totalSlots} slots.`
      : `${start}, until other jobs give up some of the ${totalSlots}.`;
  }

  /** A job that lacks slots for now will get this many without anyone's help, so it need not warn. */
  willProvide(needed: number): boolean {
    const { totalSlots } = this.inventory;
    return totalSlots < this.providedSlots && needed <= this.providedSlots;
  }

  /** A job may declare again from within a grant or an offer. */
  private settle(): void {
    this.isStale = true;
    if (this.isSettling) return;
    this.isSettling = true;
    try {
      while (this.isStale) {
        this.isStale = false;
        this.divide();
        if (this.offerNext() || this.grantNext()) this.isStale = true;
      }
    } finally {
      this.isSettling = false;
    }
  }

  /** A stream that runs is never evicted for one that does not, and streams go before batch jobs. */
  private divide(): void {
    if (this.streams.size === 0) return;
    const isRunning = ({ need, held }: StreamAccount): number => Number(held.size >= need.min);
    const streams = [...this.streams.values()].sort((a, b) => isRunning(b) - isRunning(a));
    const { cores = Infinity } = this.rules;
    const claims = streams.map(({ need: { min, max, isReactive }, held }): Claim => {
      return { min, max: isReactive ? Math.min(max, cores) : max, held: held.size };
    });
    for (const { need, held } of this.batches.values()) {
      claims.push({
        min: Math.max(1, need.next),
        max: Math.min(need.total, cores),
        held: held.size,
      });
    }
    const shares = fairShares(claims, this.inventory.totalSlots);
    streams.forEach((account, index) => (account.share = shares[index]));
  }

  /** Offers fall before any rises, so that no slot is ever promised twice. */
  private offerNext(): boolean {
    let free = this.inventory.freeSlots;
    const changes = [...this.streams].flatMap(([job, account]) => {
      const slots = Math.min(account.share, account.held.size + free);
      free -= Math.max(0, slots - account.held.size);
      return slots === account.offered ? [] : [{ job, account, slots }];
    });
    const change = changes.find(({ account, slots }) => slots < (account.offered ?? 0)) ?? changes.at(0);
    if (change === undefined) return false;
    change.account.offered = change.slots;
    change.job.offer(change.slots);
    return true;
  }

  private grantNext(): boolean {
    const ofStreams = sum([...this.streams.values()].map(({ share, held }) => Math.max(share, held.size)));
    const pool = this.inventory.totalSlots - ofStreams;
    const inUse = sum([...this.batches.values()].map(({ held }) => held.size));
    const waiting = [...this.batches].filter(([, { need }]) => need.next > 0);
    waiting.sort(([, a], [, b]) => a.held.size - b.held.size || a.turn - b.turn);
    const { cores = Infinity } = this.rules;
    let isBlocked = false;
    for (const [job, account] of waiting) {
      const { next } = account.need;
      // A task manager or a stream's end may never come, so others go ahead.
      if (next > pool) {
        this.tryPatience(job, account);
        continue;
      }
      endPatience(account);
      if (isBlocked) continue;
      const isRunning = account.held.size > 0;
      const limit = Math.min(pool, isRunning ? cores : OVERCOMMIT * cores);
      if (inUse === 0 || inUse + next <= limit) {
        job.grant(this.take(account));
        return true;
      }
      // A job that is only held to its share of the cores keeps nobody waiting.
      isBlocked = cores === Infinity || !isRunning;
    }
    return false;
  }

  private take(account: BatchAccount): SlotId[] {
    const { next, total, nextGroups: groups = [] } = account.need;
    const sizes = sizesOf(groups);
    const placed = sizes.size > 1 ? this.inventory.takeFor(sizes) : null;
    const slots = placed === null ? this.inventory.take(next) : groups.map((group) => required(placed, group).shift()!);
    for (const slot of slots) account.held.add(slot);
    account.need = { total, next: 0 };
    account.turn = this.nextTurn++;
    return slots;
  }

  private tryPatience(job: SlotHolder, account: BatchAccount): void {
    if (account.stopPatience !== null || account.held.size > 0) return;
    const { after = afterRealTime } = this.rules;
    const { patienceMs = Infinity } = job;
    const starve = (): void => job.starve?.(this.explainWait(account.need.next));
    account.stopPatience = patienceMs === Infinity ? () => undefined : after(patienceMs, starve);
    if (!this.willProvide(account.need.next)) job.warn?.(this.explainWait(account.need.next));
  }
}

function endPatience(account: BatchAccount): void {
  account.stopPatience?.();
  account.stopPatience = null;
}

function afterRealTime(delayMs: number, action: () => void): () => void {
  const timer = startTimer(delayMs, action);
  return () => clearTimeout(timer);
}
