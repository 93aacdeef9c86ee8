import { SqlError } from "../common/errors.js";
import { TIMED_OUT, withinTime } from "../common/time-limit.js";

/** Long enough that a pause of the whole process is not blamed on the pattern. */
const LIMIT_MS = 3000;

/**
 * Tests the names of files or topics against a user's pattern, which `what` names in an error. That happens while
 * planning too, where nothing else could interrupt it.
 */
export function nameTest(pattern: RegExp, what: string): (name: string) => boolean {
  // Names are short, so with this few choices the test is quick, and needs no thread to watch it.
  const choices = pattern.source.match(/[*+|]|(?<!\()\?|\{/g)?.length ?? 0;
  if (choices <= 4 && !/\)[*+{]/.test(pattern.source)) return (name) => pattern.test(name);
  return (name) => {
    const matches = withinTime(LIMIT_MS, () => pattern.test(name));
    if (matches !== TIMED_OUT) return matches;
    throw new SqlError(`${what} takes more than ${LIMIT_MS} ms to match '${name}'. Simplify it.`);
  };
}
