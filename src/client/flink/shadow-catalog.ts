import { SqlError } from "../../common/errors.js";
import { needsStream as tableNeedsStream } from "../../connectors/registry.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { Literal } from "../../expr/expr.js";
import { tablesOf } from "../../planner/tables.js";
import { needsStream } from "../../planner/stream/tables.js";
import { bindStatement } from "../../sql/binder/statement.js";
import type { BoundJob, BoundStatement } from "../../sql/bound-statement.js";
import { Catalog } from "../../sql/catalog/catalog.js";
import type { BoundQuery } from "../../sql/logical-plan.js";
import type { SourceStatement } from "./statements.js";

/** What Weir can tell about a statement without reading any table. */
export interface Insight {
  /** Whether `automatic` means a stream. So it does, as by default in Flink, if Weir does not understand the statement. */
  readonly needsStream: boolean;
  readonly query: BoundQuery | null;
  /** To be called once Flink has carried the statement out. */
  apply(): void;
}

/** Follows the tables and views that Flink is told of, since Flink's SQL has no automatic runtime mode. */
export class ShadowCatalog {
  private readonly catalog = new Catalog();
  /** False once a statement that Weir does not understand may have changed what names mean. */
  private isInStep = true;

  async inspect(source: SourceStatement, parameters: readonly Literal[], timeZone: string): Promise<Insight> {
    const bound = await this.bind(source, parameters, timeZone);
    if (bound === null) {
      const mayRename = source.tokens[0].key === "ALTER" || source.tokens[1]?.key === "CATALOG";
      const isCreate = source.tokens[0].key === "CREATE";
      return { needsStream: true, query: null, apply: () => (this.isInStep &&= isCreate || !mayRename) };
    }
    const queries = queriesOf(bound.kind === "explain" ? bound.job : bound);
    const streamed = await Promise.all(queries.flatMap(tablesOf).map(isStreamed));
    return {
      needsStream: streamed.includes(true) || queries.some(needsStream),
      query: bound.kind === "query" ? bound.query : null,
      apply: () => void (bound.kind === "catalog" || bound.kind === "insert" ? this.catalog.apply(bound.change) : null),
    };
  }

  private async bind(
    { parsed }: SourceStatement,
    parameters: readonly Literal[],
    timeZone: string,
  ): Promise<BoundStatement | null> {
    if (parsed === null || !this.isInStep) return null;
    return bindStatement(parsed, {
      catalog: this.catalog,
      parameters,
      context: { timeZone, startMs: Date.now(), warn() {} },
      resolveFile: (path) => Promise.reject(new SqlError(`Flink cannot read '${path}'.`)),
    }).catch((error: unknown) => orElse(error, null));
  }
}

function queriesOf(bound: BoundStatement | BoundJob): BoundQuery[] {
  if (bound.kind === "statement-set") return bound.inserts.map(({ query }) => query);
  return bound.kind === "query" || bound.kind === "insert" ? [bound.query] : [];
}

/** A connector or an option that only Flink has may well be unbounded. */
function isStreamed(table: ConnectorTable): Promise<boolean> {
  return tableNeedsStream(table).catch((error: unknown) => orElse(error, true));
}

function orElse<T>(error: unknown, fallback: T): T {
  if (error instanceof SqlError) return fallback;
  throw error;
}
