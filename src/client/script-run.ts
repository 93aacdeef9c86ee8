import type { ScriptLog, StatementLog } from "./resume/script-log.js";
import type { ScriptStatement } from "./resume/statement-ids.js";

/** One run of a script. Only a script that can resume loads the code for that, and holds locks until it ends. */
export class ScriptRun {
  /** No further statement will start. */
  isOver = false;
  private hasReachedEnd = false;
  private log: Promise<ScriptLog> | undefined;
  private readonly running = new Set<Promise<unknown>>();

  constructor(
    private readonly statements: readonly ScriptStatement[],
    private readonly known: Set<string>,
    private readonly fresh: boolean,
  ) {}

  async openLog(index: number): Promise<StatementLog> {
    this.log ??= import("./resume/script-log.js").then(
      ({ ScriptLog }) => new ScriptLog(this.statements, this.known, this.fresh),
    );
    return (await this.log).statement(index);
  }

  /** Keeps the locks until `statement` has settled. */
  holdFor<T>(statement: Promise<T>): Promise<T> {
    this.running.add(statement);
    return statement.finally(() => this.running.delete(statement));
  }

  /** Says whether the script has ended. It has not while a detached stream runs, whose end brings another call. */
  async end(reachedEnd: boolean): Promise<boolean> {
    this.isOver = true;
    this.hasReachedEnd ||= reachedEnd;
    if (this.running.size > 0) return false;
    await (await this.log)?.close(this.hasReachedEnd);
    return true;
  }
}
