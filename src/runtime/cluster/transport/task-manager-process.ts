import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { availableParallelism, hostname, totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { counted } from "../../../common/counted.js";
import { messageOf, WeirError } from "../../../common/errors.js";
import { asClause } from "../../../common/sentences.js";
import { security as securityOptions, taskManager } from "../../../options/cluster-options.js";
import type { Settings } from "../../../options/option.js";
import { sweepResults } from "../../exchange/result-directory.js";
import { DataPort } from "./data-port.js";
import { dial, type Endpoint, RefusedError } from "./handshake.js";
import { CONTROL_PATH, HOST_PATTERN, ID_PATTERN, type Registration, termsIn } from "./messages.js";
import { type Parting, RegisteredTaskManager } from "./registered-task-manager.js";
import { isLoopback, Security } from "./security.js";

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 1000;

/** Keeps a task manager registered with whichever job manager answers at one address. */
export class TaskManagerProcess {
  private readonly id: string;
  private readonly slots: number;
  private readonly security: Security;
  private readonly dataPort: DataPort;
  private readonly endpoint: Endpoint;
  private highestEpoch = -Infinity;

  constructor(
    private readonly url: URL,
    private readonly settings: Settings,
    private readonly log: (line: string) => void,
  ) {
    this.id = taskManager.id.read(settings) ?? `${hostname()}-${randomUUID().slice(0, 6)}`;
    if (!ID_PATTERN.test(this.id)) {
      throw new WeirError(`'${taskManager.id.key}' may have up to 253 letters, digits, and '_', '.', ':' or '-'.`);
    }
    if (!HOST_PATTERN.test(taskManager.host.read(settings) ?? "localhost")) {
      throw new WeirError(`'${taskManager.host.key}' must be a host's name or an IP address.`);
    }
    this.slots = taskManager.slots.read(settings) ?? availableParallelism();
    this.security = new Security(settings);
    this.dataPort = new DataPort(this.security);
    const isSecure = url.protocol === "https:";
    const port = Number(url.port || (isSecure ? 443 : 80));
    this.endpoint = { host: url.hostname.replace(/[[\]]/g, ""), port, tls: isSecure ? { ca: this.security.ca } : null };
    if (isSecure && this.security.tls === undefined && !isLoopback(taskManager.bindHost.read(settings))) {
      const { key } = securityOptions.certificateFile;
      throw new WeirError(
        `The job manager uses TLS, so the data port must too, or it would expose the token. Set '${key}'.`,
      );
    }
  }

  /** Resolves once it has been stopped or released. Rejects if it is refused, or finds no job manager in time. */
  async run(stop: AbortSignal): Promise<void> {
    const { settings } = this;
    sweepResults(settings);
    const port = taskManager.bindPort.read(settings) ?? taskManager.dataPort.read(settings);
    await this.dataPort.listen(taskManager.bindHost.read(settings), port);
    if (isLoopback(this.dataPort.address.address) && !isLoopback(this.endpoint.host)) {
      this.log(`Task managers on other machines cannot reach this one unless '${taskManager.bindHost.key}' is set.`);
    }
    try {
      while (!stop.aborted) {
        const parting = await this.registerInTime(stop);
        if (parting === null || stop.aborted) return;
        if (parting.isReleased) return this.log("The job manager has released this task manager.");
        this.log(`Lost the job manager: ${parting.reason}. All tasks and results here are dropped.`);
      }
    } finally {
      this.dataPort.close();
    }
  }

  /** Settles when a registration has ended, or with `null` if it is stopped before there is one. */
  private async registerInTime(stop: AbortSignal): Promise<Parting | null> {
    const { origin } = this.url;
    const deadlineMs = performance.now() + taskManager.registrationTimeout.read(this.settings);
    let logged = "";
    for (let delayMs = FIRST_RETRY_MS; !stop.aborted; delayMs = Math.min(2 * delayMs, LONGEST_RETRY_MS)) {
      const parting = await this.register(stop).catch((error): Parting => {
        if (error instanceof RefusedError) throw new WeirError(`Cannot register at ${origin}. ${error.message}`);
        return { reason: messageOf(error), wasRegistered: false, isReleased: false };
      });
      if (parting.wasRegistered || stop.aborted) return parting;
      const problem = `${origin} (${asClause(parting.reason)})`;
      if (performance.now() >= deadlineMs) {
        throw new WeirError(`Could not register within '${taskManager.registrationTimeout.key}' at ${problem}.`);
      }
      if (problem !== logged) this.log(`Waiting for a job manager at ${(logged = problem)}.`);
      await sleep(delayMs, undefined, { signal: stop }).catch(() => undefined);
    }
    return null;
  }

  private async register(stop: AbortSignal): Promise<Parting> {
    const { security, settings, dataPort } = this;
    const { socket, headers } = await dial(this.endpoint, CONTROL_PATH, security, stop);
    let leave = (): void => undefined;
    try {
      const { pulse, epoch = this.highestEpoch } = termsIn(headers);
      if (epoch < this.highestEpoch) throw new WeirError("It is a former leader.");
      this.highestEpoch = epoch;
      const onRegistered = (): void =>
        this.log(`Task manager ${this.id} registered at ${this.url.origin} with ${counted(this.slots, "slot")}.`);
      const self = this.introduce(socket);
      const registered = new RegisteredTaskManager(socket, { self, pulse, security, settings, onRegistered });
      dataPort.take = (...connection) => registered.network.take(...connection);
      stop.addEventListener("abort", (leave = () => void registered.leave()));
      return await registered.parted;
    } finally {
      stop.removeEventListener("abort", leave);
      dataPort.take = null;
      socket.destroy();
    }
  }

  private introduce({ localAddress }: Socket): Registration {
    const { address, port } = this.dataPort.address;
    const listensEverywhere = address === "0.0.0.0" || address === "::";
    return {
      kind: "register",
      id: this.id,
      registration: randomUUID(),
      host: taskManager.host.read(this.settings) ?? (listensEverywhere ? localAddress! : address),
      dataPort: taskManager.dataPort.read(this.settings) || port,
      fingerprint: this.dataPort.fingerprint,
      slots: this.slots,
      cores: availableParallelism(),
      memoryBytes: totalmem(),
    };
  }
}
