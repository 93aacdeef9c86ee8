import { SqlError } from "../../common/errors.js";
import type { BindOptions, BoundStatement } from "../bound-statement.js";
import type { ParsedStatement } from "../parser/script.js";

export function bindStatement(parsed: ParsedStatement, options: BindOptions): Promise<BoundStatement> {
  void options;
  return Promise.reject(new SqlError("Statements cannot be bound yet.", parsed.statement.position));
}
