import { HttpError } from "./http-error.js";

/** No route takes more than a few levels. */
const MAX_DEPTH = 100;

/** Looks at a body before it is parsed, which would make an object of every bracket. */
export function depthRefusal(json: string): HttpError | undefined {
  for (let at = 0, depth = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') for (at++; at < json.length && json[at] !== '"'; at++) at += Number(json[at] === "\\");
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > MAX_DEPTH) {
      return new HttpError(400, `The request's JSON is nested deeper than the limit of ${MAX_DEPTH} levels.`);
    }
  }
  return undefined;
}
