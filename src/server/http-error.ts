import type { ZodType } from "zod";
import { WeirError } from "../common/errors.js";

/** A refusal with its own HTTP status. Any other `WeirError` is a 400. */
export class HttpError extends WeirError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A missing body counts as an empty object. */
export function parseRequest<T>(schema: ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given ?? {});
  if (error === undefined) return data;
  const [{ path, message }] = error.issues;
  throw new HttpError(400, `The request is wrong${path.length === 0 ? "" : ` at '${path.join(".")}'`}: ${message}.`);
}
