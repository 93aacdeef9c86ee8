import type { Process } from "./clock.js";
import { world } from "./world.js";

const END = Symbol("end");

/**
 * One end of a connection, with as much of a `Socket` as `Connection` uses. As with TCP, messages keep their order, and
 * once one is lost so are all that follow it. Unlike TCP, it may deliver a task manager's message twice.
 */
export class SimulatedSocket {
  writable = true;
  readonly writableCorked = 1;
  peer!: SimulatedSocket;
  /** Nothing arrives here any more, and nobody is told. */
  isCut = false;
  isDestroyed = false;
  isHearingRepeat = false;
  private readonly listeners: Record<string, (chunk?: unknown) => void> = {};
  private readonly inFlight: unknown[] = [];
  private lastArrivalMs = 0;

  private constructor(
    private readonly owner: Process,
    private readonly mayHearRepeats: boolean,
  ) {}

  static pair(jobManager: Process, taskManager: Process) {
    const [server, client] = [new SimulatedSocket(jobManager, true), new SimulatedSocket(taskManager, false)];
    [server.peer, client.peer] = [client, server];
    return { server, client };
  }

  setNoDelay() {
    return this;
  }

  setTimeout() {}

  resume() {}

  on(event: string, listener: (chunk?: unknown) => void) {
    this.listeners[event] = listener;
  }

  write(chunk: unknown) {
    const { peer } = this;
    peer.expect(chunk);
    if (!peer.mayHearRepeats || !isMessage(chunk) || !world.strikes("repeated message")) return;
    world.clock.after(
      world.pick([0, 0, 5, 50]),
      () => this.writable && peer.expect({ ...(chunk as object), isRepeat: true }),
    );
  }

  end() {
    if (this.writable) this.peer.expect(END);
    this.writable = false;
  }

  destroy() {
    this.end();
    this.isDestroyed = true;
  }

  /** Both ends learn of it at once, and what was under way is lost. */
  reset() {
    for (const socket of [this, this.peer]) {
      socket.isCut = true;
      world.clock.after(world.between(0, 20), () => socket.listeners.close?.(), socket.owner);
    }
  }

  private expect(chunk: unknown) {
    const { clock } = world;
    const delayMs = isMessage(chunk) && world.strikes("late message") ? world.between(10, 250) : world.between(0, 3);
    this.lastArrivalMs = Math.max(this.lastArrivalMs, clock.nowMs + delayMs);
    this.inFlight.push(chunk);
    clock.after(this.lastArrivalMs - clock.nowMs, this.arrive, this.owner);
  }

  private readonly arrive = () => {
    // A task manager that was paused as it connected has yet to listen.
    if (!this.listeners.data) return void world.clock.after(1, this.arrive, this.owner);
    const chunk = this.inFlight.shift();
    if (this.isCut && isMessage(chunk)) world.count("lost message");
    if (this.isCut || this.isDestroyed) return;
    if (world.trace && isMessage(chunk)) world.log(`< ${this.peer.owner.name} ${JSON.stringify(chunk, withoutBulk)}`);
    if (chunk === END) return this.listeners.end();
    this.isHearingRepeat = "isRepeat" in (chunk as object);
    this.listeners.data(chunk);
    this.isHearingRepeat = false;
  };
}

function isMessage(chunk: unknown): boolean {
  return chunk !== END && !(chunk instanceof Uint8Array);
}

function withoutBulk(key: string, value: never) {
  if (key === "graph") return value["name"];
  if (key === "peers") return (value as { id: string }[]).map(({ id }) => id);
  return key === "placement" || (key === "index" && typeof value === "object") ? undefined : value;
}
