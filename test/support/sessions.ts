import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { finalTable } from "../../src/client/changelog.js";
import { Session, type SessionOptions } from "../../src/client/session.js";
import type { Target } from "../../src/client/target.js";
import { readRows } from "../../src/data/read.js";
import { formatValue } from "../../src/data/text/format.js";
import { typeName } from "../../src/data/types.js";
import type { JobReport } from "../../src/runtime/cluster/report.js";

/** An empty folder that is removed when the current test ends. */
export function temporaryDirectory(): string {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "weir-test-")));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** A session in UTC, by default in an empty folder, that is closed when the current test ends. */
export function openSession({ directory = temporaryDirectory(), settings, slots }: SessionOptions = {}): Session {
  const session = new Session({ directory, slots, settings: { "table.local-time-zone": "UTC", ...settings } });
  onTestFinished(() => session.close());
  return session;
}

export interface Answer {
  names: string[];
  types: string[];
  /** Values as CAST(… AS STRING) prints them. */
  rows: string[][];
  warnings: string[];
  notices: string[];
  report?: JobReport;
}

/** Runs a script, and gives the result of its last statement: for a stream, its final table. */
export async function runSql(session: Target, text: string): Promise<Answer> {
  const answer: Answer = { names: [], types: [], rows: [], warnings: [], notices: [] };
  const observer = {
    onWarning: (message: string) => answer.warnings.push(message),
    onNotice: (message: string) => answer.notices.push(message),
    onEnd: (report: JobReport) => (answer.report = report),
  };
  for (const statement of await session.prepare({ text })) {
    const result = await statement.execute({ observer });
    const columns = result?.columns ?? [];
    const types = columns.map(({ type }) => type);
    Object.assign(answer, { names: columns.map(({ name }) => name), types: types.map(typeName), rows: [] });
    if (result === null) continue;
    for await (const batch of finalTable(result).batches) {
      for (const row of readRows(batch, types)) {
        answer.rows.push(row.map((value, at) => formatValue(value, types[at], result.timeZone)));
      }
    }
    result.release();
  }
  return answer;
}
