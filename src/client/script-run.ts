import type { ScriptLog, StatementLog } from "./resume/script-log.js";
import type { ScriptStatement } from "./resume/statement-ids.js";

/** One run of a script. Only a script that can resume loads the code for that, and holds locks until it ends. */
export class ScriptRun {
  private log: Promise<ScriptLog> | undefined;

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

  async end(reachedEnd: boolean): Promise<void> {
    await (await this.log)?.close(reachedEnd);
  }
}
