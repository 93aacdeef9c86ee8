import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { finalTable } from "../../src/client/changelog.js";
import { Session } from "../../src/client/session.js";
import { WeirError } from "../../src/common/errors.js";
import { MemoryTable } from "../../src/connectors/memory/memory-table.js";
import { readRows } from "../../src/data/read.js";
import { isText, isTimestamp, scaleOf, type SqlType, ticksPerMs, typeName } from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import type { JobReport } from "../../src/runtime/cluster/report.js";
import { type Answer, cell, line } from "./answers.js";
import { filesOf, type Format, tableOnFiles } from "./generate/files.js";
import { statementsFor, type Table } from "./generate/tables.js";
import { toWeir } from "./generate/term.js";
import type { Variant } from "./variants.js";

const TIMEOUT_MS = 60_000;

/** The statements that make the table as the variant reads it. */
export const setupOf = (table: Table, { format }: Variant): string[] =>
  format ? [tableOnFiles(table, format)] : statementsFor(table).map(toWeir);

export const settingsOf = ({ settings }: Variant): string[] =>
  Object.entries(settings).map(([key, value]) => `SET '${key}' = '${value}'`);

export function writeFiles(table: Table, format: Format, seed: number, directory: string): void {
  const folder = join(directory, table.name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  filesOf(table, format, seed).forEach((text, index) => writeFileSync(join(folder, `${1000 + index}.json`), text));
}

/** Runs queries in any variant, on sessions that last, because a new slot costs as much as fifty queries. */
export class Weir {
  /** Shows that the variants do what they are for. */
  readonly events = { "injected failures": 0, "jobs that spilled": 0 };
  private readonly directory = mkdtempSync(join(tmpdir(), "weir-differential-"));
  private readonly hosts = new Map<number, { session: Session; variant?: Variant; tables: Map<string, Table> }>();

  async answer(text: string, variant: Variant, tables: readonly Table[], seed: number): Promise<Answer> {
    let restore;
    try {
      const session = await this.prepared(variant, tables, seed);
      if (variant.inflatesStatistics) restore = inflateStatistics();
      return await this.run(session, text);
    } catch (error) {
      return {
        error: error instanceof WeirError && error.name !== "JobError" ? error.message : (error as Error).stack!,
      };
    } finally {
      restore?.();
    }
  }

  async close(): Promise<void> {
    for (const { session } of this.hosts.values()) await session.close();
    rmSync(this.directory, { recursive: true, force: true });
  }

  private async prepared(variant: Variant, tables: readonly Table[], seed: number): Promise<Session> {
    const { slots } = variant;
    if (!this.hosts.has(slots)) {
      const session = new Session({ slots, directory: this.directory, timeZone: "UTC" });
      this.hosts.set(slots, { session, tables: new Map() });
      await this.run(session, "CREATE DATABASE files");
    }
    const host = this.hosts.get(slots)!;
    const database = variant.format ? "files" : "default_database";
    const stale = tables.filter((table) => host.tables.get(`${database}.${table.name}`) !== table);
    if (stale.length === 0 && host.variant === variant) return host.session;
    host.variant = undefined;
    const setup = stale.flatMap((table) => [`DROP TABLE IF EXISTS ${table.name}`, ...setupOf(table, variant)]);
    if (variant.format) for (const table of stale) writeFiles(table, variant.format, seed, this.directory);
    await this.run(host.session, ["RESET", `USE ${database}`, ...setup, ...settingsOf(variant)].join(";\n"));
    for (const table of stale) host.tables.set(`${database}.${table.name}`, table);
    host.variant = variant;
    return host.session;
  }

  private async run(session: Session, text: string): Promise<Answer> {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
    const observer = {
      onEnd: ({ failureDetails, attemptDetails }: JobReport) => {
        this.events["injected failures"] += failureDetails.filter(({ injected }) => injected).length;
        if (attemptDetails.some(({ spilledBytes }) => spilledBytes! > 0)) this.events["jobs that spilled"]++;
      },
    };
    const rows: string[] = [];
    let types: SqlType[] = [];
    try {
      for (const statement of session.prepare({ text })) {
        const result = await statement.execute({ observer, signal: controller.signal });
        if (result === null) continue;
        types = result.columns.map(({ type }) => type);
        for await (const batch of finalTable(result).batches) {
          for (const row of readRows(batch, types)) rows.push(line(row.map((value, at) => cellOf(value, types[at]))));
        }
        result.release();
      }
    } finally {
      clearTimeout(timer);
    }
    return { rows, types: types.map((type) => (isText(type) ? "STRING" : typeName(type))) };
  }
}

function cellOf(value: Value, type: SqlType): string {
  if (value !== null && isTimestamp(type)) return cell((BigInt(value as number) * 1000n) / BigInt(ticksPerMs(type)));
  return cell(value, scaleOf(type));
}

/** Makes each table in memory claim up to millions of rows, until the returned function is called. */
function inflateStatistics(): () => void {
  const original = Object.getOwnPropertyDescriptor(MemoryTable.prototype, "statistics")!;
  Object.defineProperty(MemoryTable.prototype, "statistics", {
    get(this: MemoryTable) {
      const { rows, columns } = original.get!.call(this);
      const claimed = 5 * 30 ** (1 + (rows % 4));
      const distinct = (at: number) => [claimed, claimed, Math.min(claimed, 100_000), 50, 3][at % 5];
      return { rows: claimed, columns: columns.map((column, at) => ({ ...column, distinct: distinct(at) })) };
    },
  });
  return () => Object.defineProperty(MemoryTable.prototype, "statistics", original);
}
