import type { Socket } from "node:net";
import type { MessagePort } from "node:worker_threads";
import { assert } from "../../../common/assert.js";
import { messageOf } from "../../../common/errors.js";
import { asClause } from "../../../common/sentences.js";
import type { Breakdown, Packet } from "../../exchange/switchboard.js";
import type { SlotId } from "../../scheduler/events.js";
import type { RemoteLink } from "../task-manager.js";
import { Connection, type Pulse } from "./connection.js";

type BridgeMessage =
  | { readonly kind: "packet"; readonly from: SlotId; readonly to: SlotId; readonly packet: Packet }
  /** The sender's tasks have all ended. A connection that closes without this has broken. */
  | { readonly kind: "done" };

/** How long one side waits for the other, which may still be receiving the job's tables. */
const MEETING_MS = 120_000;

/**
 * Carries all links of one run of a region between this task manager and one other, over a connection of its own. Every
 * packet is passed on at once, since credits bound how many there are. So a stalled channel holds up no other.
 *
 * The connection and the deployment come in either order, and whatever is sent before the other is there waits.
 */
export class RegionBridge {
  job: number | undefined;
  /** By the numbers of the slots here and there. `null` before the deployment. */
  private ports: Map<string, MessagePort> | null = null;
  private openPorts = 0;
  private connection: Connection<BridgeMessage> | null = null;
  private unsent: BridgeMessage[] = [];
  private undelivered: (BridgeMessage & { kind: "packet" })[] = [];
  private isPeerDone = false;
  private failure: string | null = null;
  private readonly deadline = setTimeout(() => this.expire(), MEETING_MS);

  constructor(
    readonly peer: string,
    private readonly pulse: Pulse,
    private readonly nameOfPeer: () => string,
    private readonly forget: () => void,
  ) {}

  attach(job: number, links: readonly RemoteLink[]): void {
    this.job = job;
    this.ports = new Map(links.map(({ from, to, port }) => [`${from}/${to}`, port]));
    this.openPorts = links.length;
    for (const { from, to, port } of links) {
      port.on("message", (packet: Packet) => this.send({ kind: "packet", from, to, packet }));
      port.on("close", () => --this.openPorts === 0 && this.send({ kind: "done" }));
    }
    this.guarded(() => this.undelivered.splice(0).forEach((message) => this.receive(message)));
    if (this.failure !== null) this.announceFailure();
    if (this.connection !== null) clearTimeout(this.deadline);
  }

  connect(socket: Socket): void {
    if (this.connection !== null || this.failure !== null) return void socket.destroy();
    this.connection = new Connection(socket, this.pulse, {
      message: (message) => this.receive(message as BridgeMessage),
      closed: (reason) => this.isPeerDone || this.fail(reason),
    });
    for (const message of this.unsent.splice(0)) this.send(message);
    if (this.ports !== null) clearTimeout(this.deadline);
  }

  /** Fails the region's tasks here, unless the other side has already sent all that it had. */
  fail(reason: string): void {
    if (this.failure !== null || this.isPeerDone) return;
    this.failure = `The link to task manager ${this.nameOfPeer()} failed: ${reason}.`;
    this.connection?.close(reason);
    this.unsent = [];
    this.announceFailure();
    this.forgetIfOver();
  }

  close(): void {
    clearTimeout(this.deadline);
    this.fail("it was closed");
    this.connection?.close("it was closed");
    this.ports?.forEach((port) => port.close());
    this.forget();
  }

  private send(message: BridgeMessage): void {
    const { connection } = this;
    if (this.failure !== null || this.isPeerDone) return this.forgetIfOver();
    if (connection === null) return void this.unsent.push(message);
    this.guarded(() => connection.send(message));
    if (message.kind === "done") connection.end();
  }

  private receive(message: BridgeMessage): void {
    if (message.kind === "done") {
      this.isPeerDone = true;
      return this.forgetIfOver();
    }
    if (this.ports === null) return void this.undelivered.push(message);
    const port = this.ports.get(`${message.to}/${message.from}`);
    assert(port !== undefined, "a packet is for a link of its region");
    port.postMessage(message.packet);
  }

  private announceFailure(): void {
    this.ports?.forEach((port) => port.postMessage({ failure: this.failure! } satisfies Breakdown));
  }

  private forgetIfOver(): void {
    if (this.ports === null || this.openPorts > 0) return;
    clearTimeout(this.deadline);
    this.forget();
  }

  private expire(): void {
    if (this.ports === null) this.close();
    else this.fail(`it did not connect in ${MEETING_MS / 1000} s`);
  }

  private guarded(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fail(asClause(messageOf(error)));
    }
  }
}
