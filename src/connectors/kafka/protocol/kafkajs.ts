// The only module that touches kafkajs, which is pinned because these are its internals. It frames requests, speaks
// SASL and encodes the small requests. Its cluster, consumer, producer, retries and record code are not used.
import { createRequire } from "node:module";
import type { Socket } from "node:net";

const require = createRequire(import.meta.url);

export interface Encoder {
  writeInt8(value: number): Encoder;
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeString(value: string | null): Encoder;
  writeBytes(value: Buffer): Encoder;
  writeUVarInt(value: number): Encoder;
  writeUVarIntString(value: string): Encoder;
}

export interface Decoder {
  readInt16(): number;
  readInt32(): number;
  readInt64(): { toString(): string };
  readString(): string;
  readBytes(): Buffer | null;
  readArray<T>(read: (decoder: Decoder) => T): T[];
  readUVarInt(): number;
  readUVarIntString(): string;
  forward(bytes: number): void;
}

export const Encoder = require("kafkajs/src/protocol/encoder") as new () => Encoder;
export const Decoder = require("kafkajs/src/protocol/decoder") as new (bytes: Buffer) => Decoder;

/** A request, and how to read the answer. Error codes stay in the answer, where there may be one per partition. */
export interface Call<Answer> {
  readonly request: {
    readonly apiKey: number;
    readonly apiVersion: number;
    readonly apiName: string;
    encode(): unknown;
  };
  decode(payload: Buffer): Answer | Promise<Answer>;
}

interface Protocol<Answer> {
  readonly request: Call<Answer>["request"];
  readonly response: { decode(this: void, payload: Buffer): Promise<Answer> };
}

export function builtInCall<Answer>(api: string, version: number, fields: object): Call<Answer> {
  const { protocol } = require(`kafkajs/src/protocol/requests/${api}/index.js`) as {
    protocol: (choice: { version: number }) => (fields: object) => Protocol<Answer>;
  };
  const { request, response } = protocol({ version })(fields);
  return { request, decode: response.decode };
}

export const { errorCodes: ERROR_CODES } = require("kafkajs/src/protocol/error") as {
  errorCodes: readonly { code: number; type: string; retriable: boolean; message: string }[];
};

export type ApiVersions = Record<number, { readonly minVersion: number; readonly maxVersion: number }>;

export type Login = {
  readonly mechanism: string;
  readonly username: string;
  readonly password: string;
};

interface Connection {
  readonly requestQueue: { pending: unknown[]; scheduleCheckPendingRequests(): void; destroy(): void };
  readonly bytesBuffered: number;
  chunks: Buffer[];
  processData(data: Buffer): void;
  connect(): Promise<unknown>;
  setVersions(versions: ApiVersions): void;
  setSupportAuthenticationProtocol(supported: boolean): void;
  authenticate(): Promise<void>;
  send(protocol: object): Promise<unknown>;
}

const Connection = require("kafkajs/src/network/connection") as new (options: object) => Connection;

const ignore = (): void => undefined;
const SILENT = { namespace: (): object => SILENT, debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Requests over a socket that the caller opens, times and closes. */
export class Channel {
  private readonly connection: Connection;

  constructor(socket: Socket, clientId: string, login: Login | null) {
    const connection = new Connection({
      clientId,
      sasl: login && { ...login },
      logger: SILENT,
      enforceRequestTimeout: false,
      connectionTimeout: 2 ** 30,
      socketFactory: ({ onConnect }: { onConnect: () => void }) => (queueMicrotask(onConnect), socket),
    });
    const { requestQueue } = connection;
    // Left alone, it sets a timer in the past for ever, even with nothing to send.
    const schedule = requestQueue.scheduleCheckPendingRequests.bind(requestQueue);
    requestQueue.scheduleCheckPendingRequests = () => void (requestQueue.pending.length > 0 && schedule());
    // Bytes that are not Kafka's would otherwise throw from an event handler, and end the thread.
    const processData = connection.processData.bind(connection);
    connection.processData = (data) => {
      // It would copy a whole response only to join it to the empty rest of the last.
      if (connection.bytesBuffered === 0) connection.chunks = [];
      try {
        processData(data);
      } catch {
        socket.destroy();
      }
    };
    socket.once("close", () => requestQueue.destroy());
    this.connection = connection;
  }

  /** Learns what the broker speaks, and logs in. */
  async open(): Promise<ApiVersions> {
    await this.connection.connect();
    type Answer = { apiVersions: (ApiVersions[number] & { apiKey: number })[] };
    const { apiVersions } = await this.send(builtInCall<Answer>("apiVersions", 0, {}));
    const versions = Object.fromEntries(apiVersions.map((api) => [api.apiKey, api]));
    this.connection.setVersions(versions);
    this.connection.setSupportAuthenticationProtocol(true);
    await this.connection.authenticate();
    return versions;
  }

  async send<Answer>(call: Call<Answer>): Promise<Answer> {
    const response = { decode: (payload: Buffer) => call.decode(payload), parse: (answer: Answer) => answer };
    return (await this.connection.send({ request: call.request, response })) as Answer;
  }
}

/** Whether the broker itself turned a login down. */
export function isLoginRefusal(error: unknown): error is Error & { type?: string } {
  return error instanceof Error && ["KafkaJSSASLAuthenticationError", "KafkaJSProtocolError"].includes(error.name);
}
