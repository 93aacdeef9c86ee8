import { messageOf, RequestError, send } from "../api/http.js";
import { ResultRows } from "./result-rows.js";
import { eventsOf, type SqlSession, type StatementError, type StatementEvent } from "./session.js";

const REDRAW_MS = 200;

export interface StatementOutput {
  /** Counts from 1. */
  readonly number: number;
  readonly notes: { readonly kind: "warning" | "notice"; readonly message: string }[];
  job?: string;
  /** The job was left to run on the cluster. */
  isDetached?: boolean;
  result?: ResultRows;
}

/** One press of Run: a script's statements in order, and what they have given so far. */
export class ScriptRun {
  readonly outputs: StatementOutput[] = [];
  state: "running" | "stopping" | "finished" | "stopped" | "failed" = "running";
  statements = 0;
  progress: string | undefined;
  error: StatementError | undefined;
  private readonly startMs = performance.now();
  private endMs: number | undefined;
  /** The route of the statement that the job manager is running. */
  private current: string | undefined;

  constructor(private readonly redraw: () => void) {}

  get isOver(): boolean {
    return this.endMs !== undefined;
  }

  get durationMs(): number {
    return (this.endMs ?? performance.now()) - this.startMs;
  }

  async run(session: SqlSession, text: string): Promise<void> {
    const redraws = setInterval(this.redraw, REDRAW_MS);
    try {
      const routes = await session.prepare(text);
      this.statements = routes.length;
      for (const route of routes) if (this.state === "running" && !this.error) await this.execute(route);
    } catch (error) {
      const position = error instanceof RequestError ? error.position : undefined;
      this.error = { name: "Error", message: messageOf(error), position };
    }
    clearInterval(redraws);
    this.state = this.error ? "failed" : this.state === "stopping" ? "stopped" : "finished";
    this.endMs = performance.now();
    this.redraw();
  }

  /** A streaming INSERT stops in good order, unless this is called again. */
  stop(): void {
    this.tell(this.state === "stopping" ? "cancel" : "stop");
    this.state = "stopping";
    this.redraw();
  }

  private async execute(route: string): Promise<void> {
    const output: StatementOutput = { number: this.outputs.length + 1, notes: [] };
    this.outputs.push(output);
    // A later statement may rely on what this one writes, so only the last may be left running.
    const detached = output.number === this.statements;
    const response = await send("POST", route, { detached });
    this.current = route;
    if (this.state === "stopping") this.tell("stop");
    for await (const event of eventsOf(response)) this.note(event, output, detached);
    this.current = this.progress = undefined;
  }

  private note(event: StatementEvent, output: StatementOutput, detached: boolean): void {
    const { result } = output;
    if (event.kind === "job") {
      output.job = event.id;
      output.isDetached = detached && event.outlivesClient;
    } else if (event.kind === "result" && !output.isDetached) {
      output.result = new ResultRows(event);
    } else if (event.kind === "rows" && result?.isFull === false) {
      result.add(event.rows);
      if (result.isFull) this.tell("cancel");
    } else if (event.kind === "warning" || event.kind === "notice") {
      output.notes.push(event);
    } else if (event.kind === "progress" && result?.head.stream === undefined) {
      this.progress = `${event.progress.finishedTasks} of ${event.progress.tasks} tasks done`;
    } else if (event.kind === "error") {
      const wasAsked = event.error.name === "CancelledError" && (this.state === "stopping" || result?.isFull);
      if (!wasAsked) this.error = event.error;
      output.isDetached = false;
    }
  }

  /** If the job manager cannot be told, the statement's own answer breaks off and says so. */
  private tell(action: "stop" | "cancel"): void {
    if (this.current !== undefined) send("POST", `${this.current}/${action}`).catch(() => undefined);
  }
}
