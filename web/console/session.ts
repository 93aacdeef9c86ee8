import { delay, type Position, request, RequestError, send } from "../api/http.js";
import type { Change, ResultHead } from "./result-rows.js";

/** A fast stream's lines arrive without a break, and the page must still be drawn and clicked. */
const TURN_MS = 30;

/** Those that the console shows. */
export type StatementEvent =
  | { readonly kind: "job"; readonly id: string; readonly outlivesClient: boolean }
  | ({ readonly kind: "result" } & ResultHead)
  | { readonly kind: "rows"; readonly rows: readonly Change[] }
  | { readonly kind: "warning" | "notice"; readonly message: string }
  | { readonly kind: "progress"; readonly progress: { readonly tasks: number; readonly finishedTasks: number } }
  | { readonly kind: "error"; readonly error: StatementError }
  | { readonly kind: "done" };

export interface StatementError {
  readonly name: string;
  readonly message: string;
  readonly position?: Position;
}

/** A SQL session in the job manager, which holds the console's tables and options until the page goes. */
export class SqlSession {
  private path: string | undefined;
  private heartbeats: number | undefined;

  constructor() {
    addEventListener("pagehide", () => this.close());
  }

  /** Gives the route of each statement. */
  async prepare(text: string): Promise<string[]> {
    const scripts = `${(this.path ??= await this.open())}/scripts`;
    try {
      const { script, statements } = await request<{ script: number; statements: number }>("POST", scripts, { text });
      return Array.from({ length: statements }, (_, index) => `${scripts}/${script}/statements/${index}`);
    } catch (error) {
      if (!(error instanceof RequestError && error.status === 404)) throw error;
      this.close();
      throw new RequestError(404, `${error.message} The next run starts a new one.`);
    }
  }

  close(): void {
    clearInterval(this.heartbeats);
    if (this.path !== undefined) send("DELETE", this.path, undefined, { keepalive: true }).catch(() => undefined);
    this.path = undefined;
  }

  private async open(): Promise<string> {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const opened = await request<{ session: string; idleTimeoutMs: number }>("POST", "weir/v1/sessions", { timeZone });
    const path = `weir/v1/sessions/${opened.session}`;
    const beat = (): void => void send("POST", `${path}/heartbeat`).catch(() => undefined);
    if (opened.idleTimeoutMs > 0) this.heartbeats = setInterval(beat, opened.idleTimeoutMs / 4);
    return path;
  }
}

/** Throws if the answer breaks off before its last event. */
export async function* eventsOf({ body }: Response): AsyncGenerator<StatementEvent> {
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let turnStartMs = performance.now();
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) throw new RequestError(0, "The connection to the job manager was lost.");
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines) {
      const event = JSON.parse(line) as StatementEvent;
      yield event;
      if (event.kind === "done" || event.kind === "error") return;
    }
    if (performance.now() - turnStartMs < TURN_MS) continue;
    await delay(0);
    turnStartMs = performance.now();
  }
}
