import { withCommas } from "../common/counted.js";
import { type Position, SqlError } from "../common/errors.js";
import { claimHeap } from "../data/heap.js";

/** Bounds that keep recursion within the stack, and expansion within memory. docs/limits.md lists them. */
const LIMITS = {
  scriptLength: [100_000_000, "characters in its script"],
  scriptTokens: [16_000_000, "words, values and signs in its script"],
  statementTokens: [4_000_000, "words, values and signs"],
  nesting: [200, "levels of nested parentheses, calls and subqueries"],
  expressionDepth: [1000, "operators applied one to the result of another"],
  expressionSize: [1_000_000, "parts in an expression, once BETWEEN and CASE are spelled out"],
  statementSize: [
    5_000_000,
    "parts in all its expressions and grouping sets, counting a view or WITH query each time that it is read",
  ],
  callArguments: [65_000, "arguments in one call, ARRAY, MAP or ROW"],
  typeDepth: [200, "levels of ARRAY, MAP, MULTISET and ROW in one type"],
  typeSize: [100_000, "fields and elements in one type"],
  queryDepth: [200, "levels of queries, counting the views and WITH queries that they read"],
  planDepth: [600, "joins, subqueries and other operations that each read the result of the one before"],
  queryBlocks: [20_000, "queries, counting a view or WITH query each time that it is read"],
  columns: [2_000_000, "columns, counting those of a table or view each time that it is read"],
  joinedTables: [200, "tables in one FROM clause"],
  clauseSteps: [200, "subqueries and distinct windows in one clause"],
  patternVariables: [100, "variables in one PATTERN"],
  groupingSets: [4096, "grouping sets"],
} as const;

export function checkLimit(limit: keyof typeof LIMITS, amount: number, position: Position): void {
  const [most, things] = LIMITS[limit];
  if (amount > most) {
    throw new SqlError(`The statement is too complex: it has more than ${withCommas(most)} ${things}.`, position);
  }
}

/** What these may come to take on the JavaScript heap, by the time that a statement is planned. */
const HEAP_BYTES = { character: 8, token: 200, part: 400 } as const;

export function claimHeapFor(unit: keyof typeof HEAP_BYTES, count: number): void {
  claimHeap(HEAP_BYTES[unit] * count, "A script is parsed, and each statement planned, as a whole.");
}
