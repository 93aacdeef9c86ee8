import { type Position, SqlError } from "../../common/errors.js";
import { SESSION_OPTIONS } from "../../options/session-options.js";
import type { GroupingElement, Statement } from "../../sql/ast.js";
import type { Token } from "../../sql/parser/lexer.js";
import { hintsOf, partsOf, type SourceStatement, tableOptionsOf } from "./statements.js";

/** Of Weir's options, those that Flink has too and that a job may set. One that matches none of these is refused. */
const SHARED_OPTIONS = [
  /^execution\.(runtime-mode|batch-shuffle-mode|state-recovery\.|batch\.adaptive\.)/,
  /^execution\.checkpointing\.(dir|interval|min-pause|timeout|num-retained|mode|savepoint-dir|incremental)$/,
  /^(execution\.checkpointing\.tolerable-failed-checkpoints|taskmanager\.memory\.managed\.size)$/,
  /^(table(?!\.optimizer\.enabled$)|sql-client|pipeline|parallelism|restart-strategy|task\.cancellation)\b/,
  /^jobmanager\.(execution\.failover-strategy|scheduler$|adaptive-scheduler\.)/,
];

const TABLE_OPTION =
  /^((scan|sink)\.slot-sharing-group|(key\.|value\.)?(csv\.(header|escape-formulas|skip-lines|skip-empty-rows|totals-label|trim-spaces|decimal-separator|date-order|text-columns)|(csv|json)\.(charset|sample-size)|avro\.schema))$/;
const HINTS = ["PARALLELISM", "SLOT_SHARING_GROUP"];

/** With what to write instead. */
const OPERATORS = new Map([
  ["::", "CAST"],
  ["!=", "<>"],
  ["ILIKE", "LOWER and LIKE"],
  ["MINUS", "EXCEPT"],
  ["CROSS APPLY", "JOIN LATERAL"],
  ["OUTER APPLY", "LEFT JOIN LATERAL"],
]);

export function weirOnly(feature: string, position?: Position, instead?: string): SqlError {
  const advice = instead === undefined ? "" : ` Use ${instead}.`;
  return new SqlError(`${feature} is Weir's own, and cannot run on Flink.${advice}`, position);
}

/** Keys that Weir does not know pass, as Flink has hundreds more. */
export function refuseWeirOnlyOption(key: string, position?: Position): void {
  const isWeirs = SESSION_OPTIONS.some((option) => option.key === key);
  if (!isWeirs || SHARED_OPTIONS.some((pattern) => pattern.test(key))) return;
  throw new SqlError(
    `The option '${key}' is Weir's own or a cluster's, and cannot be set for a job on Flink.`,
    position,
  );
}

/** Flink would ignore some of these without a word, and fail on the others halfway through the script. */
export function refuseWeirOnly(source: SourceStatement, mayUseOtherCatalogs: boolean): void {
  if (source.parsed === null) return;
  const { statement, files } = source.parsed;
  if (files.length > 0) throw weirOnly("Reading a file by its path", files[0].position, "CREATE TABLE");
  refuseStatement(statement, mayUseOtherCatalogs);
  if (statement.kind !== "show") refuseTokens(source.tokens);
  for (const { key, value, position } of tableOptionsOf(source)) {
    if (TABLE_OPTION.test(key)) throw weirOnly(`The table option '${key}'`, position);
    if (key === "connector" && value === "memory") throw weirOnly("The memory connector", position);
    if (key === "format" && value === "arrow") throw weirOnly("The arrow format", position);
  }
  const hint = hintsOf(source).find(({ name }) => HINTS.includes(name));
  if (hint !== undefined) throw weirOnly(`The hint ${hint.name}`, hint.position);
  const keys = partsOf(source).flatMap((part) => ("keys" in part ? (part as GroupingKeys).keys : []));
  const ordinal = keys.find((key) => key.kind === "constant" && key.form === "number");
  if (ordinal !== undefined) throw weirOnly("A position in GROUP BY", ordinal.position, "the expression");
}

type GroupingKeys = Extract<GroupingElement, { kind: "keys" }>;

function refuseStatement(statement: Statement, mayUseOtherCatalogs: boolean): void {
  const { position } = statement;
  if (statement.kind === "set" && statement.property !== null) {
    refuseWeirOnlyOption(statement.property.key, statement.property.position);
  } else if (statement.kind === "create-view" && statement.onConflict === "replace") {
    throw weirOnly("CREATE OR REPLACE VIEW", position, "DROP VIEW IF EXISTS first");
  } else if (statement.kind === "create-function") {
    throw weirOnly("LANGUAGE JAVASCRIPT", position, "a function in Java or Python");
  } else if (statement.kind === "describe" && statement.subject.kind === "query") {
    throw weirOnly("DESCRIBE of a query", position, "a view");
  } else if (statement.kind === "create-table" && statement.like === null && !mayUseOtherCatalogs) {
    // Catalogs such as Paimon's store tables themselves.
    const hasConnector = statement.options.some(({ key }) => key === "connector" || key === "connector.type");
    if (!hasConnector) throw weirOnly("A table in memory", position, "a view, or a table with a 'connector'");
  }
}

function refuseTokens(tokens: readonly Token[]): void {
  for (const [at, { key, position }] of tokens.entries()) {
    const operator = tokens[at + 1]?.key === "APPLY" ? `${key} APPLY` : key;
    const instead = OPERATORS.get(operator);
    if (instead !== undefined) throw weirOnly(`The operator ${operator}`, position, instead);
  }
}
