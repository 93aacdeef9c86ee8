import { DataError, JobError, messageOf, SqlError } from "../../../common/errors.js";
import { escapeControls } from "../../../common/printable.js";
import { asClause } from "../../../common/sentences.js";
import { AvroError } from "./avro-binary.js";
import { type AvroType, parseSchema } from "./avro-schema.js";
import type { Endpoint } from "./registry-options.js";

const TIMEOUT_MS = 10_000;
const MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
const MAX_REFERENCES = 1000;

interface Answer {
  readonly status: number;
  readonly body: Partial<Stored & { id: unknown; message: unknown }>;
  /** Says who answered what, without secrets. */
  readonly summary: string;
}

interface Stored {
  readonly schema: unknown;
  readonly schemaType: unknown;
  readonly references: readonly { readonly subject: string; readonly version: number }[] | null;
}

/** A client of Confluent's schema registry. A registry that cannot be reached fails the task, which is retried. */
export class SchemaRegistry {
  constructor(
    private readonly endpoints: readonly Endpoint[],
    private readonly signal?: AbortSignal,
  ) {}

  /** Raises an `AvroError` if there is no such Avro schema. */
  async schema(id: number): Promise<AvroType> {
    return parseSchema(...(await this.textsAt(`/schemas/ids/${id}`, `schema ${id}`, new Set())));
  }

  /** Gives the schema's id, which is the old one if it has been registered before. */
  async register(subject: string, schema: string): Promise<number> {
    const { status, body, summary } = await this.ask(`/subjects/${encodeURIComponent(subject)}/versions`, { schema });
    if (status < 300 && Number.isInteger(body.id)) return body.id as number;
    throw new DataError(`Cannot register the table's schema under the subject '${subject}'. ${summary}`);
  }

  /** The schemas that one refers to, and then itself. */
  private async textsAt(path: string, what: string, seen: Set<string>): Promise<string[]> {
    if (seen.has(path)) return [];
    if (seen.add(path).size > MAX_REFERENCES) throw new AvroError(`its schema refers to over ${MAX_REFERENCES} others`);
    const { status, body, summary } = await this.ask(path);
    if (status === 404) throw new AvroError(`the registry has no ${what}. ${asClause(summary)}`);
    if (typeof body.schema !== "string") throw new DataError(`Cannot look up ${what}. ${summary}`);
    if ((body.schemaType ?? "AVRO") !== "AVRO") throw new AvroError(`${what} is ${JSON.stringify(body.schemaType)}`);
    const texts: string[] = [];
    for (const { subject, version } of body.references ?? []) {
      const inner = `/subjects/${encodeURIComponent(subject)}/versions/${encodeURIComponent(version)}`;
      texts.push(...(await this.textsAt(inner, `version ${version} of ${JSON.stringify(subject)}`, seen)));
    }
    return [...texts, body.schema];
  }

  /** Tries each address, until one gives an answer that another try would not change. */
  private async ask(path: string, posted?: object): Promise<Answer> {
    const failures: string[] = [];
    for (const endpoint of this.endpoints) {
      const answer = await this.fetch(endpoint, path, posted).catch((error: unknown) => {
        this.signal?.throwIfAborted();
        const cause = hidden(messageOf((error as Error).cause ?? error), endpoint);
        failures.push(`Cannot reach the schema registry at ${endpoint.address}: ${cause || "the connection failed"}.`);
      });
      if (answer === undefined) continue;
      if (answer.status === 401 || answer.status === 403) {
        throw new SqlError(
          `${answer.summary} Check the options 'avro-confluent.basic-auth.*' or 'avro-confluent.bearer-auth.*'.`,
        );
      }
      if (answer.status < 500 && answer.status !== 408 && answer.status !== 429) return answer;
      failures.push(answer.summary);
    }
    throw new JobError(failures.join(" "));
  }

  private async fetch(endpoint: Endpoint, path: string, posted?: object): Promise<Answer> {
    const { address, authorization } = endpoint;
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(new Error(`no answer within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    try {
      const response = await fetch(address + path, {
        method: posted === undefined ? "GET" : "POST",
        body: posted && JSON.stringify(posted),
        headers: {
          accept: `${MEDIA_TYPE}, application/json`,
          "content-type": MEDIA_TYPE,
          ...(authorization && { authorization }),
        },
        // Credentials go only where the user sent them.
        redirect: "manual",
        signal: AbortSignal.any([stop.signal, ...(this.signal ? [this.signal] : [])]),
      });
      const body = bodyOf(await response.text());
      const said = typeof body.message === "string" ? `: ${asClause(hidden(body.message, endpoint))}` : "";
      const { status } = response;
      return { status, body, summary: `The schema registry at ${address} answered ${status}${said}.` };
    } finally {
      clearTimeout(timer);
    }
  }
}

function bodyOf(text: string): Answer["body"] {
  try {
    return (JSON.parse(text) as Answer["body"] | null) ?? {};
  } catch {
    return {};
  }
}

function hidden(text: string, { secrets }: Endpoint): string {
  const masked = secrets.filter(Boolean).reduce((rest, secret) => rest.replaceAll(secret, "******"), text);
  return escapeControls(masked.slice(0, 1000));
}
