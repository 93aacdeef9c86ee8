import { DataError, SqlError, WeirError } from "../../../common/errors.js";
import { ERROR_CODES } from "./kafkajs.js";

/** Trouble that a restart of the job may cure. Trouble that it cannot is a `SqlError` or a `DataError`. */
export class KafkaError extends WeirError {
  override name = "KafkaError";

  constructor(
    message: string,
    /** Kafka's name for the error, or `UNREACHABLE`. */
    readonly type: string,
    /** Whether the same request is worth sending again. */
    readonly retriable: boolean,
  ) {
    super(message);
  }
}

export const UNREACHABLE = "UNREACHABLE";

export const CODE = {
  none: 0,
  offsetOutOfRange: 1,
  unknownTopic: 3,
  duplicateSequence: 46,
  invalidTransactionTimeout: 50,
  notAttempted: 55,
} as const;

const NEWER_CODES = [
  { code: 89, type: "THROTTLING_QUOTA_EXCEEDED", retriable: true, message: "The quota has been exceeded" },
  { code: 90, type: "PRODUCER_FENCED", retriable: false, message: "A newer producer has the same transactional id" },
  { code: 120, type: "TRANSACTION_ABORTABLE", retriable: false, message: "The transaction cannot go on" },
];

const ALSO_RETRIABLE = /^(CONCURRENT_TRANSACTIONS|BROKER_NOT_AVAILABLE|REPLICA_NOT_AVAILABLE)$/;
const OF_SETTINGS = /AUTHORIZATION_FAILED|^(INVALID_TOPIC_EXCEPTION|INVALID_GROUP_ID|UNSUPPORTED_)/;
const OF_DATA = /^(MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE|INVALID_RECORD|INVALID_TIMESTAMP)$/;

const ADVICE: Readonly<Record<string, string>> = {
  MESSAGE_TOO_LARGE: " Raise the topic's max.message.bytes, or lower 'properties.batch.size'.",
  INVALID_RECORD: " A compacted topic needs a key in every message.",
};

/** `action` completes "Kafka could not …". */
export function errorOf(code: number, action: string): WeirError {
  const known = [...ERROR_CODES, ...NEWER_CODES].find((entry) => entry.code === code);
  const { type, retriable, message } = known ?? { type: `code ${code}`, retriable: false, message: "An unknown error" };
  const text = `Kafka could not ${action}: ${message.split(". ")[0]} (${type}).${ADVICE[type] ?? ""}`;
  if (OF_SETTINGS.test(type)) return new SqlError(text);
  if (OF_DATA.test(type)) return new DataError(text);
  return new KafkaError(text, type, retriable || ALSO_RETRIABLE.test(type));
}

export function check(code: number, action: string): void {
  if (code !== CODE.none) throw errorOf(code, action);
}

export function isRetriable(error: unknown): error is KafkaError {
  return error instanceof KafkaError && error.retriable;
}
