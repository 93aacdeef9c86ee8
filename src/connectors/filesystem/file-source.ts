import { DataError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { TIMED_OUT } from "../../common/time-limit.js";
import { isVolatile } from "../../expr/build.js";
import { compileRowFunction } from "../../expr/evaluate.js";
import type { Expr } from "../../expr/expr.js";
import { mayRunLong, whilePlanning } from "../../expr/planning-time.js";
import { columnsIn } from "../../expr/walk.js";
import type { ConnectorTable, PlanningContext, ScanRequest, TableSource, TableStatistics } from "../connector.js";
import { totalSize } from "../formats/sample.js";
import { PATH, requiredOption, resolvePath, STATISTICS } from "./file-options.js";
import type { ScanSpec } from "./file-reader.js";
import { type FileTable, fileTableOf } from "./file-table.js";
import { type ListedFile, listFiles } from "./list-files.js";
import { planSplits } from "./splits.js";

const ASSUMED_FIELD_BYTES = 8;

export async function fileSource(table: ConnectorTable, context: PlanningContext): Promise<TableSource> {
  const fileTable = await fileTableOf(table);
  const files = listFiles(resolvePath(requiredOption(table, PATH), context.directory));
  return {
    statistics: await statisticsOf(fileTable, files),
    bytes: fileTable.format.columnar ? undefined : totalSize(files),
    scan(request) {
      const spec: ScanSpec = { table, columns: request.columns, filters: request.filters };
      const splits = planSplits(prune(files, fileTable, request, context), request.wantedSplits);
      return { connector: "filesystem", spec: spec as unknown as Json, splits: splits as unknown as Json[] };
    },
  };
}

async function statisticsOf({ format, schema, origins }: FileTable, files: ListedFile[]): Promise<TableStatistics> {
  const { rows, columns }: TableStatistics =
    files.length > 0 && STATISTICS.read(schema.options) === "ALL"
      ? await format.estimate(files, schema)
      : { rows: Math.ceil(totalSize(files) / (ASSUMED_FIELD_BYTES * origins.length)), columns: [] };
  return {
    rows,
    columns: origins.map((origin) =>
      origin.kind === "field" ? (columns[origin.index] ?? {}) : { distinct: new Set(files.map(origin.valueOf)).size },
    ),
  };
}

/** Drops the files whose partition values or metadata fail a filter. */
export function prune(
  files: ListedFile[],
  { origins }: FileTable,
  request: Pick<ScanRequest, "columns" | "filters">,
  context: PlanningContext,
): ListedFile[] {
  const known = request.columns.flatMap(({ index, output }) => {
    const origin = origins[index];
    return origin.kind === "file" ? [{ output, valueOf: origin.valueOf }] : [];
  });
  if (known.length === 0) return files;
  const outputs = known.map(({ output }) => output);
  const usable = request.filters.filter(
    (filter) => !isVolatile(filter) && columnsIn([filter]).every(({ id }) => outputs.some((own) => own.id === id)),
  );
  const passing = (filters: readonly Expr[]): ListedFile[] => {
    const tests = filters.map((filter) => compileRowFunction(filter, outputs, { ...context, warn: () => undefined }));
    return files.filter((file) => {
      const values = known.map(({ valueOf }) => valueOf(file));
      try {
        return tests.every((test) => test(values) === true);
      } catch (error) {
        // Whether the query fails is decided by the rows, of which this file may have none that get so far.
        if (error instanceof DataError) return true;
        throw error;
      }
    });
  };
  const kept = whilePlanning(usable, context, () => passing(usable));
  return kept === TIMED_OUT ? passing(usable.filter((filter) => !mayRunLong(filter))) : kept;
}
