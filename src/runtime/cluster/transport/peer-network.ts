import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import { required } from "../../../common/assert.js";
import { messageOf } from "../../../common/errors.js";
import { asClause } from "../../../common/sentences.js";
import type { SlotId } from "../../scheduler/events.js";
import type { ResultAnswer, ResultRead } from "../../tasks/protocol.js";
import type { Network, RemoteLink } from "../task-manager.js";
import type { Connection, Pulse } from "./connection.js";
import { accept, dial } from "./handshake.js";
import type { Peer } from "./messages.js";
import { RegionBridge } from "./region-bridge.js";
import { ResultClient, serveResults } from "./result-service.js";
import type { Security } from "./security.js";

const GONE = "it has left the cluster";

/**
 * One registration's connections to the other task managers. Their paths begin with the registration that they are for:
 * `/<to>/results`, or `/<to>/regions/<region>/<from>`.
 */
export class PeerNetwork implements Network {
  private peers = new Map<string, Peer>();
  private peerOfSlot = new Map<SlotId, Peer>();
  private readonly bridges = new Map<string, RegionBridge>();
  private readonly clients = new Map<string, ResultClient>();
  private readonly served = new Set<Pick<Connection<unknown>, "close">>();
  private readonly closing = new AbortController();

  constructor(
    private readonly self: string,
    private readonly pulse: Pulse,
    private readonly security: Security,
    private readonly isResult: (path: string) => boolean,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  /** Whatever waits for a task manager that is not among these fails at once. */
  update(peers: readonly Peer[]): void {
    const former = this.peers;
    const current = new Map(peers.map((peer) => [peer.registration, peer]));
    const isGone = (peer: string): boolean => former.has(peer) && !current.has(peer);
    for (const bridge of this.bridges.values()) if (isGone(bridge.peer)) bridge.fail(GONE);
    for (const [peer, client] of this.clients) if (isGone(peer)) client.close(GONE);
    this.peers = current;
    this.peerOfSlot = new Map(peers.flatMap((peer) => peer.slots.map((slot) => [slot, peer])));
  }

  carry(job: number, region: number, links: readonly RemoteLink[]): void {
    for (const peer of new Set(links.map(({ to }) => required(this.peerOfSlot, to)))) {
      const bridge = this.bridgeTo(peer.registration, region);
      bridge.attach(
        job,
        links.filter(({ to }) => this.peerOfSlot.get(to) === peer),
      );
      if (this.self > peer.registration) continue;
      this.dial(peer, `regions/${region}/${this.self}`).then(
        (socket) => bridge.connect(socket),
        (error) => bridge.fail(asClause(messageOf(error))),
      );
    }
  }

  read({ holder, path, extents }: ResultRead): Promise<ResultAnswer> {
    const peer = this.peers.get(holder);
    if (peer === undefined) return Promise.resolve("was lost with its task manager");
    if (!this.clients.has(holder)) {
      const forget = (): void => void this.clients.delete(holder);
      this.clients.set(holder, new ResultClient(peer.id, this.dial(peer, "results"), this.pulse, forget));
    }
    return required(this.clients, holder).read(path, extents);
  }

  /** Says whether the connection is meant for this registration. */
  take(path: string, socket: Socket, head: Buffer): boolean {
    const match = /^\/([\w-]+)\/(?:results|regions\/(\d+)\/([\w-]+))$/.exec(path);
    if (match?.[1] !== this.self) return false;
    accept(socket, head);
    const [, , region, from] = match as (string | undefined)[];
    if (from === undefined) {
      const connection = serveResults(socket, this.pulse, this.isResult, () => this.served.delete(connection));
      this.served.add(connection);
    } else {
      this.bridgeTo(from, Number(region)).connect(socket);
    }
    return true;
  }

  closeJob(job: number): void {
    for (const bridge of this.bridges.values()) if (bridge.job === job) bridge.close();
  }

  close(): void {
    this.update([]);
    this.closing.abort();
    for (const bridge of this.bridges.values()) bridge.close();
    for (const connection of this.served) connection.close(GONE);
  }

  private bridgeTo(peer: string, region: number): RegionBridge {
    const key = `${region}/${peer}`;
    if (!this.bridges.has(key)) {
      const name = (): string => this.peers.get(peer)?.id ?? peer;
      this.bridges.set(key, new RegionBridge(peer, this.pulse, name, () => this.bridges.delete(key)));
    }
    return required(this.bridges, key);
  }

  private async dial({ registration, host, dataPort: port, fingerprint }: Peer, path: string): Promise<Socket> {
    const endpoint = { host, port, tls: fingerprint === null ? null : { fingerprint } };
    return (await dial(endpoint, `/${registration}/${path}`, this.security, this.closing.signal)).socket;
  }
}
