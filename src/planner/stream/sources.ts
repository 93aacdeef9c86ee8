import { required } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { StreamSource } from "../../connectors/stream-connector.js";
import { SCAN_GROUP, SCAN_IDLE_TIMEOUT, SCAN_PARALLELISM } from "../../connectors/table-options.js";
import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { printName } from "../../expr/print.js";
import { columnsIn, substitute } from "../../expr/walk.js";
import { DEFAULT_PARALLELISM, SOURCE_IDLE_TIMEOUT } from "../../options/planner-options.js";
import { outputsOf } from "../columns.js";
import type { Scan } from "../plan.js";
import { scanName, tableName } from "../print/names.js";
import type { WatermarkStrategy } from "../stream-vertex.js";
import { tableKey } from "../tables.js";
import { share } from "./exchanges.js";
import { type Facts, NO_ROLES } from "./facts.js";
import { extend, narrow, newUpdates, startFlow } from "./flow.js";
import { DEFAULT_GROUP } from "./graph-builder.js";
import type { Flow, JobLowering } from "./lowering.js";
import { withRowClock } from "./rules/read-clock-per-row.js";
import { timeIndexOf } from "./rules/scan-computed-times.js";
import { normalise } from "./stateful.js";

/** A table's columns by their positions in it. */
type Columns = ReadonlyMap<number, ColumnRef>;

/** Reads each table once, however many scans of it a job has. */
export class Sources {
  readonly handles: Record<string, unknown> = {};
  private readonly scans = new Map<string, Scan[]>();
  private readonly opened: ReadonlyMap<string, StreamSource>;
  private readonly readers = new Map<string, (columns: readonly ColumnRef[]) => Flow>();

  constructor(
    scans: readonly Scan[],
    opened: ReadonlyMap<ConnectorTable, StreamSource>,
    private readonly lowering: JobLowering,
  ) {
    for (const scan of scans)
      this.scans.set(tableKey(scan.table), [...(this.scans.get(tableKey(scan.table)) ?? []), scan]);
    this.opened = new Map([...opened].map(([table, source]) => [tableKey(table), source]));
  }

  scan(scan: Scan, filters: readonly Expr[]): Flow {
    const key = tableKey(scan.table);
    const own = new Map(scan.columns.map(({ index, output }) => [index, output]));
    const scans = required(this.scans, key);
    if (scans.length === 1) return this.read(scan, own, filters);
    const { newColumn } = this.lowering;
    const all = new Map(
      scans.flatMap(({ columns }) => columns.map(({ index, output }) => [index, newColumn(output)] as const)),
    );
    const reader = this.readers.get(key) ?? share(this.read(scan, all, []), this.lowering);
    this.readers.set(key, reader);
    return narrow(reader([...all].map(([index, column]) => own.get(index) ?? column)), outputsOf(scan));
  }

  private read(scan: Scan, wanted: Columns, filters: readonly Expr[]): Flow {
    const { table, watermark } = scan;
    const { identities, newColumn } = this.lowering;
    const source = required(this.opened, tableKey(table));
    const timed = new Set(columnsIn(watermark ? [watermark.time, watermark.expr] : []).map(({ id }) => id));
    // Upserts are stored whole, so that their state fits whatever the queries come to select.
    const isRead = (index: number): boolean => wanted.has(index) || timed.has(index) || source.changelog === "upsert";
    const columns: Columns = new Map(
      table.columns.flatMap((column, index) =>
        isRead(index) ? [[index, wanted.get(index) ?? newColumn(column)]] : [],
      ),
    );
    const originOf = (name: string): string => `${tableName(table)}.${printName(name)}`;
    for (const [index, column] of columns) identities.define(column, originOf(table.columns[index].name));

    // Rows that a filter would drop still move the watermark, and may replace or take back rows that it kept.
    const maySkip = watermark === undefined && source.changelog === "insert-only";
    let flow = this.start(scan, source, columns, maySkip ? filters : []);
    if (source.changelog === "upsert") flow = normalise(flow, requireKey(table, flow), this.lowering);
    const time = wanted.get(timeIndexOf(scan) ?? -1);
    if (time === undefined || watermark === undefined) return narrow(flow, [...wanted.values()]);
    if (wanted.has(table.columns.length)) {
      flow = extend(flow, [{ output: time, expr: over(columns, watermark.time) }], this.lowering);
    }
    const roles: Facts["roles"] = new Map([[time.id, { kind: "time", domain: "event" }]]);
    return narrow({ ...flow, roles }, [...wanted.values()]);
  }

  private start(scan: Scan, source: StreamSource, columns: Columns, filters: readonly Expr[]): Flow {
    const { table } = scan;
    const { identities, parallelism, keyGroups, settings } = this.lowering;
    const request = { columns: [...columns].map(([index, output]) => ({ index, output })), filters };
    const { handles, usefulReaders, maxReaders = keyGroups, ...reading } = source.scan(request);
    Object.assign(this.handles, handles);
    const identity = identities.create(`source(${tableName(table)})`, {
      connector: reading.connector,
      ...source.identity,
    });
    const input = { kind: "stream-source", identity, ...reading, watermark: this.watermarkOf(scan, columns) } as const;
    const most = DEFAULT_PARALLELISM.read(settings) ?? parallelism;
    const readers = SCAN_PARALLELISM.read(table.options) ?? Math.max(1, Math.min(most, usefulReaders));
    const facts = this.factsOf(table, source, columns);
    return startFlow({ kind: "leaf", name: scanName(scan), source: input }, facts, {
      parallelism: readers,
      maxParallelism: Math.max(readers, reading.replayable ? Math.min(maxReaders, keyGroups) : 1),
      slotSharingGroup: SCAN_GROUP.read(table.options) ?? DEFAULT_GROUP,
    });
  }

  private watermarkOf({ table, watermark }: Scan, columns: Columns): WatermarkStrategy | null {
    if (watermark === undefined) return null;
    return {
      label: `${tableName(table)}.${printName(watermark.column)}`,
      expr: over(columns, watermark.expr),
      idleTimeoutMs: SCAN_IDLE_TIMEOUT.read(table.options) ?? SOURCE_IDLE_TIMEOUT.read(this.lowering.settings),
    };
  }

  private factsOf(table: ConnectorTable, { changelog: mode, keyColumns }: StreamSource, columns: Columns): Facts {
    const cause = { operator: `the changelog of '${tableName(table)}'` };
    const updates = mode === "insert-only" ? null : { ...newUpdates(cause, true, this.lowering), mode };
    const key = table.primaryKey?.map((name) => columns.get(table.columns.findIndex((column) => column.name === name)));
    const whole = (some?: readonly (ColumnRef | undefined)[]): readonly ColumnRef[] | null =>
      some?.length && some.every((column) => column !== undefined) ? some : null;
    const metadata = [...columns].filter(([index]) => table.columns[index].metadataKey !== undefined);
    return {
      columns: [...columns.values()],
      updates,
      roles: NO_ROLES,
      uniqueKey: whole(key),
      recordKey: whole(keyColumns?.map((index) => columns.get(index))) ?? whole(key),
      partitioning: null,
      unstable: new Set<ColumnId>(updates === null ? [] : metadata.map(([, { id }]) => id)),
      tables: [tableName(table)],
    };
  }
}

function over(columns: Columns, expr: Expr): Expr {
  return withRowClock(substitute(expr, columns));
}

function requireKey(table: ConnectorTable, { uniqueKey }: Facts): readonly ColumnRef[] {
  if (uniqueKey === null)
    throw new SqlError(`The table '${tableName(table)}' holds upserts, so it needs a PRIMARY KEY.`);
  return uniqueKey;
}
