import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { messageOf, SqlError, WeirError } from "../../../common/errors.js";
import { KafkaError, UNREACHABLE } from "./errors.js";
import { type ApiVersions, type Call, Channel, isLoginRefusal } from "./kafkajs.js";
import { ResponseReader } from "./response-reader.js";
import type { Address, ClientSettings, TlsSettings } from "./settings.js";

const CHECK_PROTOCOL = "Does 'properties.security.protocol' match that port?";

/** One socket to one broker. After any failure it stays broken. */
export class BrokerConnection {
  readonly name: string;
  failure?: Error;
  private readonly socket: Socket;
  private readonly waiting = new Set<(error: Error) => void>();
  private readonly opened: Promise<{ channel: Channel; versions: ApiVersions }>;
  private answered = false;

  constructor(
    address: Address,
    private readonly settings: ClientSettings,
  ) {
    this.name = addressText(address);
    const { tls } = settings;
    const target = { ...address, onread: new ResponseReader((bytes) => this.socket.emit("data", bytes)) };
    this.socket = (tls === null ? connect(target) : connectSecurely(target, tls))
      .setNoDelay()
      .setKeepAlive(true, 60_000);
    this.socket.on("error", (error) => this.close(this.explain(error)));
    for (const event of ["end", "close"]) {
      this.socket.on(event, () => this.lose(`it closed the connection.${this.answered ? "" : ` ${CHECK_PROTOCOL}`}`));
    }
    this.opened = this.within(settings.connectTimeoutMs, async () => {
      await new Promise((resolve) => this.socket.once(tls === null ? "connect" : "secureConnect", resolve));
      const channel = new Channel(this.socket, settings.clientId, settings.login);
      return { channel, versions: await channel.open() };
    });
    this.opened.catch(() => undefined);
  }

  get isWorking(): boolean {
    return this.answered && this.failure === undefined;
  }

  /** `waitMs` is how long the request itself asks the broker to wait. */
  async send<Answer>(call: Call<Answer>, waitMs = 0): Promise<Answer> {
    const { channel, versions } = await this.opened;
    const { apiKey, apiName, apiVersion } = call.request;
    if (!(versions[apiKey]?.minVersion <= apiVersion && apiVersion <= versions[apiKey].maxVersion)) {
      throw new SqlError(`Kafka at ${this.name} does not speak version ${apiVersion} of ${apiName}, which Weir needs.`);
    }
    const answer = await this.within(this.settings.requestTimeoutMs + waitMs, () => channel.send(call));
    this.answered = true;
    return answer;
  }

  /** Whatever is waiting rejects with the reason. */
  close(reason: Error): void {
    this.failure ??= reason;
    this.socket.destroy();
    for (const reject of this.waiting) reject(this.failure);
  }

  private async within<T>(timeoutMs: number, work: () => Promise<T>): Promise<T> {
    if (this.failure !== undefined) throw this.failure;
    let fail: (error: Error) => void = () => undefined;
    const timer = setTimeout(() => this.lose(`it did not answer within ${timeoutMs} ms.`), timeoutMs);
    try {
      return await new Promise<T>((resolve, reject) => {
        this.waiting.add((fail = reject));
        work().then(resolve, (error: unknown) => this.close(this.explain(error)));
      });
    } finally {
      clearTimeout(timer);
      this.waiting.delete(fail);
    }
  }

  private lose(reason: string): void {
    this.close(this.unreachable(reason));
  }

  private unreachable(reason: string): Error {
    return new KafkaError(`Kafka at ${this.name} cannot be reached: ${reason}`, UNREACHABLE, true);
  }

  private explain(error: unknown): Error {
    if (error instanceof WeirError) return error;
    if (isLoginRefusal(error)) return this.refusedLogin(error.type);
    const { code = "", reason } = error as { code?: string; reason?: string };
    if (/CERT|UNABLE_TO_|SELF_SIGNED/.test(code) && !code.startsWith("ERR_SSL")) {
      const advice = code.includes("ALTNAME") ? "" : " Set 'properties.ssl.truststore.location'.";
      return new SqlError(`The certificate of Kafka at ${this.name} is not trusted: ${messageOf(error)}.${advice}`);
    }
    if (/^ERR_SSL.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) {
      return new SqlError(
        `Kafka at ${this.name} refused the client (${reason}). Check 'properties.ssl.keystore.location'.`,
      );
    }
    if (code === "ECONNREFUSED") return this.unreachable("nothing listens there.");
    if (code === "ENOTFOUND" || code === "EAI_AGAIN") return this.unreachable("the host's name is unknown.");
    const suspect = !this.answered && /^(ECONNRESET|EPIPE|EPROTO|ERR_SSL)/.test(code);
    return this.unreachable(`${reason ?? (messageOf(error) || code)}.${suspect ? ` ${CHECK_PROTOCOL}` : ""}`);
  }

  private refusedLogin(type: string | undefined): Error {
    const refused = `Kafka at ${this.name} refused the ${this.settings.login?.mechanism} login`;
    if (type === "ILLEGAL_SASL_STATE") return new SqlError(`${refused}: it expects no SASL. ${CHECK_PROTOCOL}`);
    if (type === "UNSUPPORTED_SASL_MECHANISM")
      return new SqlError(`${refused}: it wants another 'properties.sasl.mechanism'.`);
    return new SqlError(
      `${refused}: authentication failed. Check the username and password in 'properties.sasl.jaas.config'.`,
    );
  }
}

function connectSecurely(address: Address, { checksHost, pfx, ...pem }: TlsSettings): Socket {
  return connectTls({
    ...address,
    ...pem,
    pfx: pfx === undefined ? undefined : Buffer.from(pfx, "base64"),
    ...(isIP(address.host) === 0 && { servername: address.host }),
    ...(!checksHost && { checkServerIdentity: () => undefined }),
  });
}

export function addressText({ host, port }: Address): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
