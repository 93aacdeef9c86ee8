import { JobError, type Position, SqlError, WeirError } from "../../common/errors.js";
import { escapeControlsInLines } from "../../common/printable.js";
import { maskSecrets } from "../../sql/catalog/secrets.js";

const EXCEPTION = /^(?:Caused by: )?((?:[a-z]\w*\.)+[A-Z][\w$]*)(?:: ?(.*))?$/;
const NESTED_NAMES = /^\[?(?:(?:[a-z]\w*\.)+[A-Z][\w$]*(?:Exception|Error): )+/;
const FRAME = /^\s+(at \S+\(|\.\.\. \d+ more|Suppressed: )|^End of exception on server side/;
/** What Flink's layers add on the way up, which says only that something failed. */
const WRAPPER =
  /^(Failed to (fetchResults|execute|wait|fetch (next|job))|Fail to wait|Error while retrieving result|Job (execution )?failed|Recovery is suppressed|One or more fetchers|SplitFetcher thread|Could not forward element)/;
const PLACE = /(?:From|At) line (\d+), column (\d+)(?: to line \d+, column \d+)?: | at line (\d+), column (\d+)/;
const JOB_FAILED = /JobExecutionException|JobInitializationException|JobCancellationException|Failed to fetch next/;

interface Cause {
  readonly className: string;
  readonly lines: string[];
}

/** A Java stack trace from the gateway, cut down to its cause. */
export class FlinkError extends WeirError {
  /** Within the text that Flink was sent. */
  private readonly position: Position | undefined;
  private readonly isJobFailure: boolean;

  constructor(trace: string) {
    const causes = causesOf(trace);
    super(`Flink: ${escapeControlsInLines(maskSecrets(summaryOf(causes) ?? trace))}`);
    const place = PLACE.exec(causes.map(({ lines }) => lines[0]).join("\n"));
    this.position = place ? { line: Number(place[1] ?? place[3]), column: Number(place[2] ?? place[4]) } : undefined;
    this.isJobFailure = causes.length === 0 || JOB_FAILED.test(trace);
  }

  /** As Weir would have raised it for a statement that starts at `start`, and was sent as written or `isEdited`. */
  inStatement(start: Position, isEdited: boolean): WeirError {
    if (this.isJobFailure) return new JobError(this.message);
    if (this.position === undefined || isEdited) return new SqlError(this.message, start);
    const { line, column } = this.position;
    return new SqlError(this.message, {
      line: start.line + line - 1,
      column: line === 1 ? start.column + column - 1 : column,
    });
  }
}

/** From the outermost to the root. */
function causesOf(trace: string): Cause[] {
  const causes: Cause[] = [];
  let inMessage = false;
  for (const line of trace.split(/\r?\n/)) {
    const start = EXCEPTION.exec(line);
    if (start !== null) causes.push({ className: start[1], lines: [(start[2] ?? "").replace(NESTED_NAMES, "")] });
    else if (inMessage && !FRAME.test(line)) causes[causes.length - 1].lines.push(line);
    inMessage = start !== null || (inMessage && !FRAME.test(line));
  }
  return causes;
}

/** The root cause, after the first line of the nearest exception that adds to it. */
function summaryOf(causes: readonly Cause[]): string | undefined {
  const root = causes.at(-1);
  if (root === undefined) return undefined;
  const headline = ({ lines }: Cause): string => lines[0].replace(PLACE, "").trim();
  const details = root.lines.slice(1).join("\n").split("Was expecting one of:")[0].replace(/\n+/g, "\n").trim();
  const context = causes
    .map(headline)
    .findLast((text) => text !== "" && !WRAPPER.test(text) && !text.includes(headline(root)));
  // The message of one of Java's own exceptions, such as a file's name, means little without its class.
  const named = root.className.startsWith("org.apache.") && headline(root) !== "" ? [] : [root.className];
  const cause = [...named, headline(root)].filter(Boolean).join(": ");
  return [context, cause, details].filter(Boolean).join("\n");
}
