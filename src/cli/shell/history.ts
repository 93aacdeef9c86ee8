import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../common/errors.js";
import { holdsSecret } from "../../sql/catalog/secrets.js";
import { printNote } from "../terminal.js";

const HISTORY_SIZE = 1000;

/** The shell's earlier statements, in a file that only the user can read. A tab starts each line but a statement's first. */
export class History {
  /** Newest first. */
  readonly entries: string[] = [];
  private path = process.env.WEIR_HISTORY ?? join(homedir(), ".weir_history");

  constructor() {
    this.withFile((path) => {
      appendFileSync(path, "", { mode: 0o600 });
      const stored = readFileSync(path, "utf8")
        .split(/\n(?!\t)/)
        .filter((entry) => entry !== "");
      const kept = stored.slice(-HISTORY_SIZE);
      if (stored.length > 2 * HISTORY_SIZE) writeFileSync(path, `${kept.join("\n")}\n`);
      this.entries.push(...kept.reverse().map((entry) => entry.replaceAll("\n\t", "\n")));
    });
  }

  add(statement: string): void {
    const entry = statement.trim();
    if (entry === "" || entry === this.entries[0]) return;
    this.entries.unshift(entry);
    if (!holdsSecret(entry)) this.withFile((path) => appendFileSync(path, `${entry.replaceAll("\n", "\n\t")}\n`));
  }

  private withFile(action: (path: string) => void): void {
    if (this.path === "") return;
    try {
      action(this.path);
    } catch (error) {
      printNote(`Warning: The history will not be saved: ${messageOf(error)}`);
      this.path = "";
    }
  }
}
