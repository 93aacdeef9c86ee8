import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../common/errors.js";
import { maskSecrets } from "../sql/catalog/secrets.js";
import { printNote } from "./terminal.js";

export const HISTORY_SIZE = 1000;

/** The shell's earlier statements, one on each line of a file that only the user can read. */
export class History {
  /** Newest first. */
  readonly entries: string[] = [];
  private path = process.env.WEIR_HISTORY ?? join(homedir(), ".weir_history");

  constructor() {
    this.withFile((path) => {
      appendFileSync(path, "", { mode: 0o600 });
      const lines = readFileSync(path, "utf8")
        .split("\n")
        .filter((line) => line !== "");
      const kept = lines.slice(-HISTORY_SIZE);
      if (lines.length > 2 * HISTORY_SIZE) writeFileSync(path, `${kept.join("\n")}\n`);
      this.entries.push(...kept.reverse());
    });
  }

  add(statement: string): void {
    const line = onOneLine(statement);
    if (line === undefined || line === this.entries[0]) return;
    this.entries.unshift(line);
    if (maskSecrets(line) === line) this.withFile((path) => appendFileSync(path, `${line}\n`));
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

const QUOTES_COMMENTS_AND_SPACES = /('[^']*'|`[^`]*`|"[^"]*")|(\/\*[^]*?\*\/)|(?:--.*|\s)+/g;

/** The same statements on one line, or nothing if a quoted line break makes that impossible. */
function onOneLine(text: string): string | undefined {
  const line = text
    .replace(
      QUOTES_COMMENTS_AND_SPACES,
      (_, quoted?: string, comment?: string) => quoted ?? comment?.replace(/\s+/g, " ") ?? " ",
    )
    .trim();
  return line === "" || line.includes("\n") ? undefined : line;
}
