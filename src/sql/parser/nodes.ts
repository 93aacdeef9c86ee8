import type { Position } from "../../common/errors.js";
import type {
  Constant,
  Expression,
  FunctionCall,
  Operation,
  Query,
  QueryBody,
  Select,
  TableExpression,
} from "../ast.js";

export function operation(name: string, args: readonly Expression[], position: Position): Operation {
  return { kind: "operation", name, args, position };
}

export function functionCall(name: string, args: readonly Expression[], position: Position): FunctionCall {
  return {
    kind: "function",
    name,
    args,
    star: false,
    distinct: false,
    nulls: null,
    filter: null,
    over: null,
    position,
  };
}

export function stringConstant(text: string, position: Position): Constant {
  return { kind: "constant", form: "string", text, position };
}

export function nullConstant(position: Position): Constant {
  return { kind: "constant", form: "null", text: "NULL", position };
}

export function plainQuery(body: QueryBody): Query {
  return { kind: "query", with: [], body, orderBy: [], offset: null, limit: null, position: body.position };
}

export function selectAll(from: TableExpression | null, position: Position): Select {
  const clauses = { where: null, groupBy: null, having: null, windows: [], qualify: null };
  const items = [{ kind: "star", qualifier: [], position } as const];
  return { kind: "select", hints: [], distinct: false, items, from, ...clauses, position };
}
