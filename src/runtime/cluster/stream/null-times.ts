import { DataError } from "../../../common/errors.js";
import { isAboutNullTime } from "../../operators/stream/null-time.js";

/**
 * Where the sources met their first row without a time. A query may filter such rows out, so only an operator that needs
 * the time fails, and by then nothing says where the row came from.
 */
export class NullTimes {
  private readonly places = new Map<string, string>();

  note(column: string, place: string): void {
    if (!this.places.has(column)) this.places.set(column, place);
  }

  explain(error: unknown): unknown {
    if (!isAboutNullTime(error)) return error;
    const sentences = [...this.places].map(([column, place]) => `${column} is NULL ${place}.`);
    return new DataError([error.message, ...sentences].join(" "));
  }
}
